/* How one user's runs and monitors on one machine find each other: Unix sockets in a folder that
 * only that user can enter, $BISECTOR_RUNTIME_DIR or /tmp/bisector-UID. A run listens under its
 * process id, and the notification server under SERVER_SOCKET. A message is one JSON object.
 */
#pragma once
#include "src/base/json.h"

#define SERVER_SOCKET "server"

/* A descriptor of the folder, which is made if need be; -1 if it is not the user's alone. */
int run_socket_folder(GError **error);

/* A socket, or -1. */
int run_socket_listen(int folder, const char *name, GError **error);

/* The next caller; -1 if that is another user. */
int run_socket_accept(int listener);

bool run_socket_send(int socket, const json_t *message);

/* NULL if none comes within a few seconds. */
json_t *run_socket_receive(int socket);

/* Sends a message to whoever listens there, if anyone does. */
void run_socket_post(int folder, const char *name, const json_t *message);

/* Sends a request to a run, and returns its properties. */
json_t *run_socket_ask(int folder, const char *name, const json_t *request, GError **error);

/* The names of the living runs, in order. Clears away what killed ones left. */
GPtrArray *run_socket_list(int folder);
