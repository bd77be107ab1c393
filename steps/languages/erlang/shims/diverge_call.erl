%% Answers requests, running each call in a process of its own, within its limits.
-module(diverge_call).
-export([serve/4, note/3, identity/1]).
-export_type([target/0]).

-type target() :: {module(), atom()}.
-define(MAX_VALUES, 100000).
-define(MAX_FRAMES, 8).
-define(HEAVY_REDUCTIONS, 200000). % a millisecond or two, but the same in every run

%% The tracer is {Count, Lines, Explain} in the caller's dictionary, which is the quickest store.
%% Processes that the call spawns send their values to the server instead.
-define(TRACER, '$diverge').
-define(PRINTED, '$printed'). % in the server's dictionary, in reverse

-spec serve(port(), port(), target(), boolean()) -> no_return().
serve(Port, Answers, Target, HasPoints) ->
    register(?MODULE, self()),
    diverge_outside:start(),
    erlang:system_flag(backtrace_depth, ?MAX_FRAMES + 4),
    Words = list_to_integer(os:getenv("BISECT_MEMORY")) div erlang:system_info(wordsize),
    Options = [monitor, {min_heap_size, 4000},
               {max_heap_size, #{size => Words, kill => true, error_logger => false}}],
    loop(Port, Answers, {Target, HasPoints, Options}, binary:compile_pattern(<<" ">>)).

-spec loop(port(), port(), tuple(), binary:cp()) -> no_return().
loop(Port, Answers, Setup, Space) ->
    receive
        {Port, {data, {eol, Line}}} ->
            port_command(Answers, answer(binary:split(Line, Space, [global]), Setup));
        {Port, eof} -> halt(0);
        _Stray -> ok
    end,
    loop(Port, Answers, Setup, Space).

-spec answer([binary()], tuple()) -> iodata().
answer([<<"call">>, Limit | Input], Setup) ->
    run(Input, binary_to_integer(Limit), none, Setup);
answer([<<"explain">>, Limit, Index | Input], Setup) ->
    run(Input, binary_to_integer(Limit), binary_to_integer(Index), Setup);
answer([<<"show">> | Input], {{_, Name}, _, _}) ->
    ["return ", diverge_text:call(Name, diverge_text:arguments(Input)), "\n"].

-spec run([binary()], integer(), integer() | none, tuple()) -> iodata().
run(Input, Limit, Explain, {Target, HasPoints, Options}) ->
    Server = self(),
    {Pid, Monitor} = spawn_opt(fun() ->
        HasPoints andalso put(?TRACER, {0, <<>>, Explain}),
        group_leader(Server, self()),
        {Counts, Ending} = invoke(Target, diverge_text:arguments(Input), HasPoints, Explain),
        {Count, Lines, _} = if HasPoints -> get(?TRACER); true -> {0, <<>>, none} end,
        {reductions, Work} = process_info(self(), reductions),
        Remarks = [["cut\n" || Count > ?MAX_VALUES], ["heavy\n" || Work > ?HEAVY_REDUCTIONS]],
        diverge_cover:collect(),
        Kept = [Pair || {Key, _} = Pair <- lists:sort(diverge_cover:visible(get())),
                        Key =/= ?TRACER, not is_otps(Key)],
        Effects = [["effect leaves the process dictionary ", diverge_text:term(Kept), $\n]
                   || Kept =/= []],
        Server ! {self(), [Lines, Remarks, Effects, diverge_outside:effects()], {Counts, Ending}},
        exit(shutdown) % takes the processes that the call linked with it
    end, Options),
    {Counts, Answer} = await(Pid, Monitor, Limit, min(Limit, 2), none),
    Printed = [["effect prints ", diverge_text:utf8(io_lib:write_string(Text)), $\n]
               || Chunks <- [erase(?PRINTED)], Chunks =/= undefined,
                  Text <- [unicode:characters_to_list(lists:reverse(Chunks))]],
    [diverge_cover:news(Counts), diverge_outside:unseen(), Printed, Answer].

-spec is_otps(term()) -> boolean().
is_otps(Key) -> Key =:= rand_seed orelse Key =:= random_seed.

%% The server is the group leader of each call. There is nothing to read.
-spec io(term()) -> term().
io({put_chars, Encoding, Module, Function, Arguments}) ->
    try io({put_chars, Encoding, apply(Module, Function, Arguments)})
    catch error:_ -> {error, format}
    end;
io({put_chars, Encoding, Characters}) ->
    case catch unicode:characters_to_binary(Characters, Encoding) of
        Text when is_binary(Text) ->
            put(?PRINTED, [Text | case get(?PRINTED) of undefined -> []; Before -> Before end]),
            ok;
        _ ->
            {error, put_chars}
    end;
io({requests, Requests}) -> lists:foldl(fun(Request, _) -> io(Request) end, ok, Requests);
io(getopts) -> [{binary, false}, {encoding, unicode}];
io({setopts, _}) -> ok;
io(_) -> eof.

%% The lines of a call do not count as run if it fails in a way that the code did not choose.
-spec invoke(target(), [term()], boolean(), integer() | none) -> {boolean(), iodata()}.
invoke({Module, Name}, Arguments, HasPoints, Explain) ->
    try apply(Module, Name, Arguments) of
        _ when HasPoints -> {true, <<"return\n">>};
        Result ->
            {true, [["opaque\n" || holds_fun(Result)], "return ", diverge_text:term(Result), $\n]}
    catch
        Class:Reason:Stack ->
            {not lists:member({Class, Reason}, [{error, badarith}, {error, undef}]),
             [[frames(Stack) || Explain =:= -1], ["opaque\n" || lacks_module(Reason, Stack)],
              "raise ", atom_to_binary(Class), ":", diverge_text:term(Reason), "\n"]}
    end.

%% One that is written out in place has no name to compare.
-spec holds_fun(term()) -> boolean().
holds_fun([Head | Tail]) -> holds_fun(Head) orelse holds_fun(Tail);
holds_fun(Tuple) when is_tuple(Tuple) -> holds_fun(tuple_to_list(Tuple));
holds_fun(Map) when is_map(Map) -> holds_fun(maps:to_list(Map));
holds_fun(Term) -> is_function(Term) andalso erlang:fun_info(Term, type) =:= {type, local}.

-spec lacks_module(term(), [tuple()]) -> boolean().
lacks_module(undef, [{Module, _, _, _} | _]) -> not erlang:module_loaded(Module);
lacks_module(_, _) -> false.

%% The limit is in processor time, so that a busy machine times nothing out. Reading that clock
%% costs as much as a short call, so it starts only once a call has lasted a moment.
-spec await(pid(), reference(), integer(), integer(), integer() | none) -> {boolean(), iodata()}.
await(Pid, Monitor, Limit, Wait, Start) ->
    receive
        {Pid, Lines, {Counts, Ending}} ->
            demonitor(Monitor, [flush]),
            {Counts, [Lines, spawned_values(?MAX_VALUES), Ending]};
        {'DOWN', Monitor, _, _, killed} ->
            {false, "memory\n"};
        {'DOWN', Monitor, _, _, Reason} ->
            {false, ["crash exit:", diverge_text:term(Reason), "\n"]};
        {io_request, From, Tag, Request} ->
            From ! {io_reply, Tag, io(Request)},
            {Now, _} = statistics(runtime),
            if
                Start =:= none -> await(Pid, Monitor, Limit, Limit, Now);
                Now - Start < Limit -> await(Pid, Monitor, Limit, Wait, Start);
                true -> stop(Pid, Monitor)
            end
    after Wait ->
        {Now, _} = statistics(runtime),
        IsBlocked = process_info(Pid, status) =:= {status, waiting},
        if
            Start =:= none -> await(Pid, Monitor, Limit, Limit, Now);
            Now - Start < Limit, not IsBlocked ->
                await(Pid, Monitor, Limit, Limit - (Now - Start), Start);
            true -> stop(Pid, Monitor)
        end
    end.

-spec stop(pid(), reference()) -> {boolean(), iodata()}.
stop(Pid, Monitor) ->
    exit(Pid, kill),
    receive {'DOWN', Monitor, _, _, _} -> ok end,
    Spawned = spawned_values(?MAX_VALUES),
    drop_output(),
    receive {Pid, Lines, {Counts, Ending}} -> {Counts, [Lines, Spawned, Ending]}
    after 0 -> {false, "timeout\n"}
    end.

-spec drop_output() -> ok.
drop_output() ->
    receive {io_request, _, _, _} -> drop_output() after 0 -> ok end.

-spec spawned_values(non_neg_integer()) -> iodata().
spawned_values(0) ->
    "cut\n";
spawned_values(Left) ->
    receive {?TRACER, Line} -> [Line | spawned_values(Left - 1)] after 0 -> [] end.

%% Called by the rewritten code. Prefix is "v POINT "; Call is {Name, Arguments}.
-spec note(binary(), T, {term(), [term()]}) -> T.
note(Prefix, Value, Call) ->
    case get(?TRACER) of
        {Count, Lines, Explain} when Count < ?MAX_VALUES ->
            Text = diverge_text:term(Value),
            Before = if Count =:= Explain -> iolist_to_binary([Lines, context(Call)]);
                        true -> Lines
                     end,
            put(?TRACER, {Count + 1, <<Before/binary, Prefix/binary, Text/binary, $\n>>, Explain});
        {_, Lines, Explain} ->
            put(?TRACER, {?MAX_VALUES + 1, Lines, Explain});
        undefined ->
            ?MODULE ! {?TRACER, [Prefix, diverge_text:term(Value), $\n]}
    end,
    Value.

-spec identity(T) -> T.
identity(Value) -> Value.

-spec context({term(), [term()]}) -> iodata().
context({Name, Arguments}) ->
    {current_stacktrace, Stack} = process_info(self(), current_stacktrace),
    ["arguments ", diverge_text:call(Name, Arguments), "\n", frames(Stack)].

-spec frames([tuple()]) -> iodata().
frames(Stack) ->
    lists:sublist(
      [diverge_text:utf8(io_lib:format("frame ~tw/~w (~ts:~w)~n",
                                       [Name, arity(Arity), filename:basename(File), Line]))
       || {Module, Name, Arity, [{file, File}, {line, Line} | _]} <- Stack, Module =/= ?MODULE],
      ?MAX_FRAMES).

-spec arity(arity() | [term()]) -> arity().
arity(Arguments) when is_list(Arguments) -> length(Arguments);
arity(Arity) -> Arity.
