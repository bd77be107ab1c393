%% Outlines modules, makes their expressions count their runs, and reports what is new in that.
-module(diverge_cover).
-export([instrument/1, start/1, count/1, outcome/2, operands/3, collect/0, visible/1, news/1]).

-type tree() :: tuple().
%% The next number, and the outline's lines in reverse.
-type state() :: {non_neg_integer(), [iodata()]}.

-define(AT, erl_anno:set_generated(true, erl_anno:new(0))).
-define(WAYS, 16).
-define(FULL, 12). % runs after the first; larger counts are all alike
-define(SLOTS, 256). % for the operands of comparisons
%% Counts grow in the process dictionary, the quickest store, under keys that no code would choose.
-define(KEY(Number), (-(1 bsl 57) - (Number))).
-define(IS_KEY(Key), (is_integer(Key) andalso Key < ?KEY(0) andalso Key > ?KEY(1 bsl 30))).
-define(IS_COMPARISON(Op), (Op =:= '=:=' orelse Op =:= '==' orelse Op =:= '=/=' orelse
                            Op =:= '/=' orelse Op =:= '<' orelse Op =:= '>' orelse
                            Op =:= '=<' orelse Op =:= '>=')).
%% Modules with effects that are not compared, or only in part.
-define(IS_OUTSIDE(M),
        (M =:= file orelse M =:= os orelse M =:= ets orelse M =:= dets orelse M =:= mnesia orelse
         M =:= disk_log orelse M =:= persistent_term orelse M =:= application orelse
         M =:= gen_tcp orelse M =:= gen_udp orelse M =:= socket orelse M =:= ssl orelse
         M =:= httpc orelse M =:= rpc orelse M =:= erpc orelse M =:= logger orelse
         M =:= error_logger orelse M =:= global orelse M =:= timer)).
-define(IS_SENDING(M, F),
        ((M =:= erlang andalso F =:= send) orelse
         ((M =:= gen_server orelse M =:= gen_statem orelse M =:= gen_event) andalso
          (F =:= call orelse F =:= cast orelse F =:= notify orelse F =:= stop)))).
-define(IS_DEVICE_FIRST(F, Arity),
        (((F =:= format orelse F =:= fwrite) andalso Arity =:= 3) orelse
         (F =:= put_chars andalso Arity =:= 2))).

%% Gives the modules with their probes, the outline, and the number of sites.
-spec instrument([[tree()]]) -> {[[tree()]], iodata(), non_neg_integer()}.
instrument([First | Others]) ->
    Prefixed = [{"", First} | [{[atom_to_list(M), $:], Forms}
                               || Forms <- Others, {attribute, _, module, M} <- Forms]],
    {Modules, {Count, Lines}} = lists:mapfoldl(
        fun({Prefix, Forms}, State) ->
            lists:mapfoldl(fun(Form, S) -> form(Form, Prefix, S) end, State, Forms)
        end, {0, []}, Prefixed),
    {Modules, diverge_text:utf8(lists:join($\n, lists:reverse(Lines))), Count}.

-spec add(iodata(), state()) -> state().
add(Line, {Count, Lines}) -> {Count, [Line | Lines]}.

-spec form(tree(), iodata(), state()) -> {tree(), state()}.
form({attribute, _, file, {File, _}} = Form, _, State) ->
    {Form, add(["file ", filename:basename(File)], State)};
form({attribute, _, record, {Name, Fields}} = Form, _, State) ->
    Plain = [case F of {typed_record_field, Field, _} -> Field; _ -> F end || F <- Fields],
    {Form, add(["data ", word(Name), entry(Plain)], State)};
form({function, At, Name, Arity, Clauses}, Prefix, State) ->
    Head = ["function ", Prefix, word(Name), $/, integer_to_list(Arity), $\s, word(Name)],
    {Probed, After} = walk(Clauses, 0, add(Head, State)),
    {{function, At, Name, Arity, Probed}, After};
form(Form, _, State) ->
    {Form, State}.

-spec word(atom()) -> string().
word(Atom) -> [if C =< $\s -> $_; true -> C end || C <- atom_to_list(Atom)].

%% A digest of the trees without their places and inner clauses, and the atoms in them.
-spec entry([tree()]) -> iodata().
entry(Trees) ->
    Shape = hollow([erl_parse:map_anno(fun(_) -> 0 end, Tree) || Tree <- Trees]),
    Atoms = diverge_points:collect(fun named/1, Shape),
    Digests = [binary:encode_hex(erlang:md5(term_to_binary(Form)))
               || Form <- [Shape, blur(Shape, literals), blur(Shape, limits)]],
    [$\s, lists:join($/, Digests) | [[$\s, word(Atom)] || Atom <- lists:usort(Atoms)]].

-spec blur(term(), literals | limits) -> term().
blur({Kind, 0, _}, literals) when Kind =:= integer; Kind =:= float; Kind =:= char; Kind =:= string ->
    Kind;
blur({op, 0, '=<', A, B}, limits) -> blur({op, 0, '<', A, B}, limits);
blur({op, 0, '>=', A, B}, limits) -> blur({op, 0, '>', A, B}, limits);
blur(List, What) when is_list(List) -> [blur(Item, What) || Item <- List];
blur(Tuple, What) when is_tuple(Tuple) -> list_to_tuple(blur(tuple_to_list(Tuple), What));
blur(Leaf, _) -> Leaf.

-spec named(tuple()) -> [atom()].
named({atom, _, Atom}) when is_atom(Atom) -> [Atom];
named({function, Name, _}) when is_atom(Name) -> [Name];
named({Kind, _, Name, _}) when Kind =:= record orelse Kind =:= record_index, is_atom(Name) -> [Name];
named({Kind, _, _, Name, _}) when Kind =:= record orelse Kind =:= record_field, is_atom(Name) ->
    [Name];
named(_) -> [].

-spec hollow(term()) -> term().
hollow([{clause, _, _, _, _} | _]) -> clauses;
hollow(List) when is_list(List) -> [hollow(Item) || Item <- List];
hollow(Tuple) when is_tuple(Tuple) -> list_to_tuple(hollow(tuple_to_list(Tuple)));
hollow(Leaf) -> Leaf.

-spec call(erl_anno:anno(), atom(), [tree()]) -> tree().
call(At, Name, Arguments) ->
    {call, At, {remote, ?AT, {atom, ?AT, ?MODULE}, {atom, ?AT, Name}}, Arguments}.

-spec walk(term(), non_neg_integer(), state()) -> {term(), state()}.
walk({clause, _, _, _, _} = Clause, Depth, State) ->
    clause([], Clause, Depth, State);
walk({'case', At, Subject, Clauses}, Depth, State) ->
    %% If the subject has changed, so has the choice of each clause.
    {Value, Between} = walk(Subject, Depth, State),
    {Probed, After} =
        lists:mapfoldl(fun(Clause, S) -> clause([Subject], Clause, Depth, S) end, Between, Clauses),
    {{'case', At, Value, Probed}, After};
walk({op, At, Op, Left, Right} = Test, Depth, State) when ?IS_COMPARISON(Op) ->
    {[A, B], {Count, Lines}} = walk([Left, Right], Depth, State),
    Line = [integer_to_list(erl_anno:line(At)), entry([Test])],
    {call(?AT, outcome, [{integer, ?AT, Count + 1}, comparison(At, Op, A, B)]),
     {Count + 2, [["false " | Line], ["true " | Line] | Lines]}};
walk({call, At, {remote, _, {atom, _, Module}, {atom, _, Function}} = Name, Arguments}, Depth, State)
  when ?IS_OUTSIDE(Module) ->
    {Probed, After} = walk(Arguments, Depth, State),
    Note = outside(uses, [{atom, ?AT, Module}, {atom, ?AT, Function}]),
    {{block, ?AT, [Note, {call, At, Name, Probed}]}, After};
walk({call, At, {remote, _, {atom, _, Module}, {atom, _, Function}} = Name, Arguments}, Depth, State)
  when ?IS_SENDING(Module, Function), Arguments =/= [] ->
    {[To | Rest], After} = walk(Arguments, Depth, State),
    {{call, At, Name, [outside(sends_to, [To]) | Rest]}, After};
walk({call, At, {remote, _, {atom, _, io}, {atom, _, Function}} = Name, Arguments}, Depth, State)
  when ?IS_DEVICE_FIRST(Function, length(Arguments)) ->
    {[To | Rest], After} = walk(Arguments, Depth, State),
    {{call, At, Name, [outside(sends_to, [To]) | Rest]}, After};
walk({call, At, {atom, _, Name} = Local, Arguments}, Depth, State)
  when Name =:= open_port; Name =:= port_command; Name =:= spawn ->
    {Probed, After} = walk(Arguments, Depth, State),
    Note = outside(uses, [{atom, ?AT, erlang}, {atom, ?AT, Name}]),
    {{block, ?AT, [Note, {call, At, Local, Probed}]}, After};
walk({op, At, '!', Left, Right}, Depth, State) ->
    {[To, Message], After} = walk([Left, Right], Depth, State),
    {{op, At, '!', outside(sends_to, [To]), Message}, After};
walk({op, At, Op, Left, Right}, Depth, State) when Op =:= 'andalso'; Op =:= 'orelse' ->
    {First, Between} = walk(Left, Depth, State),
    {Second, After} = site([], Right, Depth, Between),
    {{op, At, Op, First, {block, ?AT, Second}}, After};
walk({call, _, {remote, _, {atom, _, erlang}, {atom, _, Name}}, []} = Call, _, State)
  when Name =:= get; Name =:= get_keys; Name =:= erase ->
    {call(?AT, visible, [Call]), State};
walk({call, _, {atom, _, Name}, []} = Call, _, State)
  when Name =:= get; Name =:= get_keys; Name =:= erase ->
    {call(?AT, visible, [Call]), State};
walk({'if', At, Clauses}, Depth, State) ->
    {Probed, After} = walk(Clauses, Depth, State),
    Shown = [comparison(Place, Op, A, B)
             || {clause, _, _, Guards, _} <- Clauses, Guard <- Guards,
                {op, Place, Op, A, B} <- Guard, ?IS_COMPARISON(Op), is_plain(A), is_plain(B)],
    {{block, ?AT, [erl_parse:map_anno(fun(_) -> ?AT end, S) || S <- Shown] ++ [{'if', At, Probed}]},
     After};
walk({Kind, At, Template, Qualifiers}, Depth, State) when Kind =:= lc; Kind =:= bc; Kind =:= mc ->
    %% A filter that is a guard is false when it fails, so it must stay a guard.
    {Probed, After} = lists:mapfoldl(
        fun({op, _, _, _, _} = Filter, S) ->
                case erl_lint:is_guard_test(Filter) of
                    true -> {Filter, S};
                    false -> walk(Filter, Depth, S)
                end;
           (Other, S) ->
                walk(Other, Depth, S)
        end, State, Qualifiers),
    {Item, Last} = template(Template, Depth, After),
    {{Kind, At, Item, Probed}, Last};
walk(List, Depth, State) when is_list(List) ->
    lists:mapfoldl(fun(Item, S) -> walk(Item, Depth, S) end, State, List);
walk(Tuple, Depth, State) when is_tuple(Tuple) ->
    {Items, After} = walk(tuple_to_list(Tuple), Depth, State),
    {list_to_tuple(Items), After};
walk(Leaf, _, State) ->
    {Leaf, State}.

%% Lead is what else decides whether the clause is chosen.
-spec clause([tree()], tree(), non_neg_integer(), state()) -> {tree(), state()}.
clause(Lead, {clause, At, Patterns, Guards, [First | Rest]}, Depth, State) ->
    Head = Lead ++ Patterns ++ lists:append([[{nil, At} | Guard] || Guard <- Guards]),
    {Body, After} = lists:mapfoldl(fun({Own, Expression}, S) -> site(Own, Expression, Depth, S) end,
                                   State, [{Head, First} | [{[], E} || E <- Rest]]),
    {{clause, At, Patterns, Guards, lists:append(Body)}, After}.

%% That of a comprehension need not run when the comprehension does.
-spec template(term(), non_neg_integer(), state()) -> {term(), state()}.
template({map_field_assoc, At, Key, Value}, Depth, State) ->
    {[K, V], After} = template([Key, Value], Depth, State),
    {{map_field_assoc, At, K, V}, After};
template(Several, Depth, State) when is_list(Several) ->
    lists:mapfoldl(fun(Item, S) -> template(Item, Depth, S) end, State, Several);
template(Item, Depth, State) ->
    {Body, After} = site([], Item, Depth, State),
    {{block, ?AT, Body}, After}.

-spec outside(atom(), [tree()]) -> tree().
outside(Name, Arguments) ->
    {call, ?AT, {remote, ?AT, {atom, ?AT, diverge_outside}, {atom, ?AT, Name}}, Arguments}.

-spec is_plain(tree()) -> boolean().
is_plain(Tree) -> lists:member(element(1, Tree), [var, integer, char]).

-spec comparison(erl_anno:anno(), atom(), tree(), tree()) -> tree().
comparison(At, Op, A, B) ->
    Slot = erlang:phash2(erl_anno:location(At), ?SLOTS),
    [Left, Right] = [variable(), variable()],
    Key = {integer, ?AT, ?KEY((1 bsl 29) + Slot)},
    {block, ?AT, [{match, ?AT, {tuple, ?AT, [Left, Right]}, {tuple, ?AT, [A, B]}},
                  {op, ?AT, 'orelse', {op, ?AT, '=:=', bif(get, [Key]), {atom, ?AT, true}},
                   bif(put, [Key, call(?AT, operands, [{integer, ?AT, Slot}, Left, Right])])},
                  {op, At, Op, Left, Right}]}.

-spec variable() -> tree().
variable() ->
    {var, ?AT, list_to_atom("_diverge@" ++ integer_to_list(erlang:unique_integer([positive])))}.

-spec bif(atom(), [tree()]) -> tree().
bif(Name, Arguments) ->
    {call, ?AT, {remote, ?AT, {atom, ?AT, erlang}, {atom, ?AT, Name}}, Arguments}.

%% Once a count is full, a probe costs one look-up.
-spec probe(pos_integer()) -> tree().
probe(Number) ->
    {op, ?AT, 'orelse',
     {op, ?AT, '=:=', bif(get, [{integer, ?AT, ?KEY(Number)}]), {integer, ?AT, ?FULL}},
     call(?AT, count, [{integer, ?AT, Number}])}.

%% The first expression of a clause answers for its patterns and guards too.
-spec site([tree()], tree(), non_neg_integer(), state()) -> {[tree()], state()}.
site(Lead, Expression, Depth, {Count, Lines}) ->
    Line = erl_anno:line(element(2, Expression)),
    Entry = entry([{var, 0, list_to_atom(integer_to_list(Depth))}, Expression | Lead]),
    {Probed, After} =
        walk(Expression, Depth + 1, {Count + 1, [["site ", integer_to_list(Line), Entry] | Lines]}),
    {[probe(Count + 1), Probed], After}.

%% Counters, and a list of those that are not zero, which spares reading them all after each call.
%% The sites come first, and then the slots of comparisons.
-spec start(non_neg_integer()) -> ok.
start(Sites) ->
    Size = Sites + ?SLOTS,
    persistent_term:put(?MODULE, {atomics:new(Size, []), atomics:new(Size + 1, []),
                                  atomics:new(2 * ?SLOTS, []), atomics:new(Size, []), Sites}).

%% Only the first run in a process goes to the shared counters.
-spec count(pos_integer()) -> term().
count(Number) ->
    put(?KEY(Number), case get(?KEY(Number)) of undefined -> hit(Number); Times -> Times + 1 end).

%% The site for false follows that for true.
-spec outcome(pos_integer(), boolean()) -> boolean().
outcome(Number, Truth) ->
    Site = if Truth -> Number; true -> Number + 1 end,
    get(?KEY(Site)) =:= undefined andalso put(?KEY(Site), hit(Site)),
    Truth.

-spec hit(pos_integer()) -> 0.
hit(Number) ->
    {Counters, Touched, _, _, _} = persistent_term:get(?MODULE),
    atomics:add_get(Counters, Number, 1) =:= 1 andalso
        atomics:put(Touched, 1 + atomics:add_get(Touched, 1, 1), Number),
    0.

%% True once the comparison needs no more watching in this process.
-spec operands(non_neg_integer(), term(), term()) -> boolean().
operands(Slot, A, B) when is_integer(A), is_integer(B), A =/= B, abs(A) + abs(B) < 1 bsl 62 ->
    {_, _, Operands, _, Sites} = persistent_term:get(?MODULE),
    hit(Sites + Slot + 1),
    atomics:put(Operands, 2 * Slot + 1, A),
    atomics:put(Operands, 2 * Slot + 2, B),
    true;
operands(_, A, _) ->
    not is_integer(A).

%% Adds the calling process's counts to the shared ones.
-spec collect() -> ok.
collect() ->
    Counters = element(1, persistent_term:get(?MODULE)),
    _ = [atomics:add(Counters, ?KEY(0) - Key, Times)
         || {Key, Times} <- get(), ?IS_KEY(Key), is_integer(Times), Times > 0],
    ok.

%% The process dictionary or its keys, without the counts.
-spec visible(T) -> T.
visible(Entries) when is_list(Entries) ->
    lists:filter(fun({Key, _}) -> not ?IS_KEY(Key); (Key) -> not ?IS_KEY(Key) end, Entries);
visible(Other) ->
    Other.

%% Clears the counters. If the call counts, gives the lines about what it was the first to do.
-spec news(boolean()) -> iodata().
news(Counts) ->
    {Counters, Touched, Operands, Told, Sites} = persistent_term:get(?MODULE),
    Numbers = [atomics:get(Touched, 1 + Nth) || Nth <- lists:seq(1, atomics:exchange(Touched, 1, 0))],
    Ran = [{N, atomics:exchange(Counters, N, 0)} || N <- Numbers, N > 0],
    case [(N - 1) * ?WAYS + Way || Counts, {N, Times} <- Ran, N =< Sites,
                                   Way <- [max(min(Times - 1, ?FULL), 0)],
                                   is_news(Told, N, 1 bsl Way)] of
        [] ->
            [];
        Ways ->
            ["cover", [[$\s, integer_to_binary(Way)] || Way <- Ways], $\n |
             [io_lib:format("hint ~w ~w~n", [atomics:get(Operands, 2 * (N - Sites) - 1),
                                             atomics:get(Operands, 2 * (N - Sites))])
              || {N, _} <- Ran, N > Sites]]
    end.

-spec is_news(atomics:atomics_ref(), pos_integer(), pos_integer()) -> boolean().
is_news(Told, Number, Bit) ->
    atomics:get(Told, Number) band Bit =:= 0 andalso atomics:add(Told, Number, Bit) =:= ok.
