%% The Erlang adapter of `bisector diverge`: speaks the protocol of docs/diverge-adapters.md.
-module(diverge_main).
-export([start/0]).

-spec start() -> no_return().
start() ->
    logger:set_primary_config(level, none),
    Port = open_port({fd, 3, 4}, [in, binary, eof, {line, 1 bsl 24}]),
    %% A port on the descriptor writes from another thread, so a call that kills the machine would
    %% take earlier answers with it. One on a path writes at once, where OTP still has those.
    Answers = try open_port("/dev/fd/4", [out, binary])
              catch error:_ -> open_port({fd, 3, 4}, [out, binary])
              end,
    [Source, Name, Arity | Points] = init:get_plain_arguments(),
    try diverge_load:load(Source, Name, list_to_integer(Arity), points(Points)) of
        {Target, Description} ->
            port_command(Answers, [Description, "ready\n"]),
            diverge_call:serve(Port, Answers, Target, Points =/= [])
    catch
        throw:{refuse, Why} ->
            Lines = string:split(string:trim(Why), "\n", all),
            port_command(Answers, [["error ", diverge_text:utf8(L), "\n"] || L <- Lines]),
            halt(1)
    end.

-spec points([string()]) -> [diverge_points:request()].
points([File, Line, Name, Occurrence | Rest]) ->
    [{File, list_to_integer(Line), Name, list_to_integer(Occurrence)} | points(Rest)];
points([]) ->
    [].
