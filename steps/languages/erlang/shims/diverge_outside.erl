%% Notices what a call does beyond its own processes. The rewritten code calls uses/2 and sends_to/1.
-module(diverge_outside).
-export([start/0, uses/2, sends_to/1, effects/0, unseen/0]).

-define(READING, [read_file, read_file_info, consult, list_dir, get_cwd, getenv, type, timestamp,
                  system_time, get, get_env, sleep, tc, seconds, minutes, hours, format_error]).

-spec start() -> ok.
start() ->
    ?MODULE = ets:new(?MODULE, [named_table, public]),
    ok.

-spec uses(module(), atom()) -> true.
uses(ets, _) ->
    ets:insert(?MODULE, {has_tables});
uses(erlang, spawn) ->
    ets:insert(?MODULE, {has_spawned});
uses(Module, Function) ->
    lists:member(Function, ?READING) orelse
        note(["calls ", atom_to_list(Module), $:, atom_to_list(Function)]).

%% What the call's own processes tell each other shows in what they then do.
-spec sends_to(T) -> T.
sends_to(Receiver) ->
    Pid = if is_atom(Receiver) -> whereis(Receiver); true -> Receiver end,
    Pid =:= self() orelse Receiver =:= standard_io orelse Pid =:= group_leader() orelse
        is_own(Pid) orelse note("sends a message to a process that it did not start"),
    Receiver.

-spec is_own(term()) -> boolean().
is_own(Pid) when is_pid(Pid), node(Pid) =:= node() ->
    lists:member(process_info(Pid, group_leader), [undefined, {group_leader, group_leader()}]);
is_own(_) ->
    false.

-spec has_left_process() -> boolean().
has_left_process() ->
    erlang:yield(), % lets those end that have only just answered
    lists:any(fun(Pid) -> process_info(Pid, group_leader) =:= {group_leader, group_leader()} end,
              processes() -- [self()]).

-spec note(iodata()) -> true.
note(What) ->
    ets:insert(?MODULE, {unseen, What}).

%% Of the calling process, as its call ends: its messages, and the tables that it still owns.
-spec effects() -> iodata().
effects() ->
    ets:take(?MODULE, has_spawned) =/= [] andalso has_left_process() andalso
        note("leaves a process running"),
    {messages, Messages} = process_info(self(), messages),
    Tables = [Table || ets:take(?MODULE, has_tables) =/= [], Table <- ets:all(),
                       ets:info(Table, owner) =:= self()],
    Held = lists:sort([{ets:info(T, name), lists:sort(ets:tab2list(T))} || T <- Tables]),
    lists:foreach(fun ets:delete/1, Tables), % or the next call could find a name taken
    [[["effect leaves the messages ", diverge_text:term(Messages), $\n] || Messages =/= []],
     [["effect leaves the tables ", diverge_text:term(Held), $\n] || Held =/= []]].

-spec unseen() -> iodata().
unseen() ->
    [["unseen ", What, $\n] || {_, What} <- ets:take(?MODULE, unseen)].
