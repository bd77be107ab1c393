%% Finds the variables and expressions that points name.
-module(diverge_points).
-export([resolve/2, collect/2, key/1, callee/1, by_file/1]).
-export_type([request/0, points/0]).

-type request() :: {File :: string(), Line :: integer(), Name :: string(), Nth :: integer()}.
-type key() :: {erl_anno:location(), string()}.
-type points() :: [{File :: string(), key(), Index :: non_neg_integer()}].

%% What Pick gives for each tuple in the tree, parents first.
-spec collect(fun((tuple()) -> [T]), term()) -> [T].
collect(Pick, Tuple) when is_tuple(Tuple) -> Pick(Tuple) ++ collect(Pick, tuple_to_list(Tuple));
collect(Pick, [Head | Tail]) -> collect(Pick, Head) ++ collect(Pick, Tail);
collect(_, _) -> [].

%% The names that a node answers to; the first is the one we list.
-spec names(tuple()) -> [string()].
names({var, _, Name}) when Name =/= '_' -> [atom_to_list(Name)];
names({call, _, {remote, _, _, {atom, _, Name}} = Callee, _}) ->
    [callee(Callee), atom_to_list(Name), "call"];
names({call, _, {atom, _, Name}, _}) -> [atom_to_list(Name), "call"];
names({call, _, _, _}) -> ["call"];
names({'if', _, _}) -> ["if"];
names({'case', _, _, _}) -> ["case"];
names({'try', _, _, _, _, _}) -> ["try"];
names({lc, _, _, _}) -> ["comprehension", "lc"];
names({bc, _, _, _}) -> ["comprehension", "bc"];
names({mc, _, _, _}) -> ["comprehension", "mc"];
names({'maybe', _, _}) -> ["maybe"];
names({'maybe', _, _, _}) -> ["maybe"];
names({tuple, _, Items} = Tuple) when is_list(Items) -> ["tuple" || is_whole(Tuple)];
names({cons, _, _, _} = List) -> ["list" || is_whole(List)];
names(_) -> [].

%% A pattern that leaves something out has no value.
-spec is_whole(tuple()) -> boolean().
is_whole(Tree) ->
    collect(fun({var, _, '_'}) -> [true]; ({map_field_exact, _, _, _}) -> [true]; (_) -> [] end,
            Tree) =:= [].

%% The nodes that a point may name. The rest of a list is not a list of its own.
-spec candidates(tuple()) -> [tuple()].
candidates(Form) ->
    collect(fun(Node) -> [Node || names(Node) =/= []] end, Form) --
        collect(fun({cons, _, _, {cons, _, _, _} = Tail}) -> [Tail]; (_) -> [] end, Form).

-spec callee(tuple()) -> string().
callee({remote, _, Module, Name}) -> callee(Module) ++ ":" ++ callee(Name);
callee({Kind, _, Name}) when Kind =:= atom; Kind =:= var -> atom_to_list(Name);
callee(_) -> "fun".

-spec key(tuple()) -> key() | none.
key({cons, At, {cons, At, _, _}, _}) ->
    none; % the rest of a list, whose place is that of the list that is its next item
key(Node) ->
    case names(Node) of
        [Name | _] -> {erl_anno:location(element(2, Node)), Name};
        [] -> none
    end.

%% Each form with the file it came from, which may be a header.
-spec by_file([tuple()]) -> [{string(), tuple()}].
by_file(Forms) ->
    Tag = fun({attribute, _, file, {File, _}} = Form, _) -> {{File, Form}, File};
             (Form, File) -> {{File, Form}, File}
          end,
    element(1, lists:mapfoldl(Tag, "", Forms)).

-spec resolve([request()], [[tuple()]]) -> points().
resolve(Requests, Modules) ->
    Functions = [Pair || Forms <- Modules, {_, {function, _, _, _, _}} = Pair <- by_file(Forms)],
    [find(Request, Index - 1, Functions) || {Index, Request} <- lists:enumerate(Requests)].

-spec find(request(), non_neg_integer(), [{string(), tuple()}]) -> tuple().
find({Path, Line, Name, Nth}, Index, Functions) ->
    Base = filename:basename(Path),
    OnLine = lists:usort([{key(Node), names(Node), File}
                          || {File, Form} <- Functions, filename:basename(File) =:= Base,
                             Node <- candidates(Form),
                             erl_anno:line(element(2, Node)) =:= Line]),
    case [{File, Key, Index} || {Key, Names, File} <- OnLine, lists:member(Name, Names)] of
        Found when length(Found) >= Nth ->
            lists:nth(Nth, Found);
        _ ->
            Listed = lists:join(", ", [First || {_, [First | _], _} <- OnLine]),
            diverge_load:refuse("~ts:~w: no point ~ts~ts; on that line: ~ts",
                                [Base, Line, Name, [[$: | integer_to_list(Nth)] || Nth > 1],
                                 if Listed =:= [] -> "nothing"; true -> Listed end])
    end.
