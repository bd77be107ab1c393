%% Rewrites forms so that each point reports its values, leaving what the code computes alone.
%% Patterns and guards cannot make calls, so their points report from just outside them.
-module(diverge_rewrite).
-export([forms/2]).

-record(scope, {points :: [{term(), non_neg_integer()}],
                records :: [tuple()],
                call :: tuple() | undefined}). % evaluates to {Name, Arguments}
-type scope() :: #scope{}.
-type tree() :: tuple().
-define(AT, erl_anno:set_generated(true, erl_anno:new(0))).

-spec forms([tree()], diverge_points:points()) -> [tree()].
forms(Forms, Points) ->
    Records = [Form || {attribute, _, record, _} = Form <- Forms],
    [form(Form, #scope{points = [{Key, Index} || {F, Key, Index} <- Points, F =:= File],
                       records = Records})
     || {File, Form} <- diverge_points:by_file(Forms)].

-spec form(tree(), scope()) -> tree().
form({function, At, Name, Arity, Clauses} = Form, Scope) ->
    case points_in(Clauses, Scope) of
        [] ->
            Form;
        _ ->
            Arguments = fresh(Arity),
            Inner = Scope#scope{call = call_term(atom_to_list(Name), Arguments)},
            Rewritten =
                case has_guard_points(Clauses, Scope) of
                    true -> [probed(At, Arguments, Clauses, Inner)];
                    false -> [clause(aliased(C, Arguments), Inner) || C <- Clauses]
                end,
            {function, At, Name, Arity, Rewritten}
    end;
form(Form, _) ->
    Form.

-spec aliased(tree(), [tree()]) -> tree().
aliased({clause, At, Patterns, Guards, Body}, Variables) ->
    {clause, At, [{match, At, P, V} || {P, V} <- lists:zip(Patterns, Variables)], Guards, Body}.

-spec fresh(non_neg_integer()) -> [tree()].
fresh(Count) ->
    [{var, ?AT, list_to_atom("_diverge@" ++ integer_to_list(erlang:unique_integer([positive])))}
     || _ <- lists:seq(1, Count)].

-spec call_term(string(), [tree()]) -> tree().
call_term(Name, Arguments) ->
    List = lists:foldr(fun(A, Tail) -> {cons, ?AT, A, Tail} end, {nil, ?AT}, Arguments),
    {tuple, ?AT, [{string, ?AT, Name}, List]}.

-spec indices(tree(), scope()) -> [non_neg_integer()].
indices(Node, #scope{points = Points}) ->
    proplists:get_all_values(diverge_points:key(Node), Points).

-spec points_in(term(), scope()) -> [tree()].
points_in(Tree, Scope) ->
    diverge_points:collect(fun(Node) -> [Node || indices(Node, Scope) =/= []] end, Tree).

%% Value, reported on its way for each point that names Node.
-spec noted(tree(), tree(), scope()) -> tree().
noted(Node, Value, Scope) ->
    At = element(2, Node),
    Note = {remote, At, {atom, At, diverge_call}, {atom, At, note}},
    Wrap = fun(Index, Inner) ->
               Prefix = erl_parse:abstract(iolist_to_binary(["v ", integer_to_list(Index), " "])),
               {call, At, Note, [Prefix, Inner, Scope#scope.call]}
           end,
    lists:foldl(Wrap, Value, indices(Node, Scope)).

%% Statements that report the points of a pattern or guard. A call in a guard may fail quietly.
-spec reports(term(), scope()) -> [tree()].
reports(Tree, Scope) ->
    [case Node of
         {var, _, _} -> noted(Node, Node, Scope);
         _ -> {'catch', ?AT, noted(Node, Node, Scope)}
     end || Node <- points_in(Tree, Scope)].

-spec clause(tree(), scope()) -> tree().
clause({clause, At, Patterns, Guards, Body}, Scope) ->
    {clause, At, Patterns, Guards, reports(Patterns, Scope) ++ expr(Body, Scope)}.

%% In `receive` and `try`, a guard's points report when its clause is chosen.
-spec chosen_clause(tree(), scope()) -> tree().
chosen_clause({clause, At, Patterns, Guards, Body}, Scope) ->
    {clause, At, Patterns, Guards, reports([Patterns, Guards], Scope) ++ expr(Body, Scope)}.

-spec has_guard_points([tree()], scope()) -> boolean().
has_guard_points(Clauses, Scope) ->
    points_in([Guards || {clause, _, _, Guards, _} <- Clauses], Scope) =/= [].

%% For each guard with points, clauses that report them if that guard is reached, true or not.
-spec probes([tree()], scope()) -> [[tree()]].
probes(Clauses, Scope) ->
    Ok = [{atom, ?AT, ok}],
    [[setelement(5, Earlier, Ok) || Earlier <- lists:sublist(Clauses, Nth - 1)] ++
         [{clause, At, Patterns, [[{atom, ?AT, true}]], Reports},
          {clause, ?AT, [{var, ?AT, '_'} || _ <- Patterns], [[{atom, ?AT, true}]], Ok}]
     || {Nth, {clause, At, Patterns, Guards, _}} <- lists:enumerate(Clauses),
        Reports <- [reports(Guards, Scope)], Reports =/= []].

-spec apply_clauses([tree()], [tree()]) -> tree().
apply_clauses(Clauses, Arguments) ->
    {call, ?AT, {'fun', ?AT, {clauses, Clauses}}, Arguments}.

%% One clause that stands for all the clauses of a function or fun.
-spec probed(erl_anno:anno(), [tree()], [tree()], scope()) -> tree().
probed(At, Arguments, Clauses, Scope) ->
    Steps = probes(Clauses, Scope) ++ [[clause(C, Scope) || C <- Clauses]],
    {clause, At, Arguments, [], [apply_clauses(Step, Arguments) || Step <- Steps]}.

-spec fun_clauses([tree()], scope()) -> [tree()].
fun_clauses([{clause, At, Patterns, _, _} | _] = Clauses, Scope) ->
    case has_guard_points(Clauses, Scope) of
        true -> [probed(At, fresh(length(Patterns)), Clauses, Scope)];
        false -> [clause(C, Scope) || C <- Clauses]
    end.

%% Inside a fun, so that it binds nothing.
-spec apart(tree()) -> tree().
apart(Expression) ->
    apply_clauses([{clause, ?AT, [], [], [Expression]}], []).

-spec expr(term(), scope()) -> term().
expr(List, Scope) when is_list(List) ->
    [expr(Item, Scope) || Item <- List];
expr({call, At, Callee, Arguments} = Call, Scope) ->
    case indices(Call, Scope) of
        [] ->
            {call, At, expr(Callee, Scope), expr(Arguments, Scope)};
        _ ->
            %% Literals stay, since record_info/2 and is_record/2 need them.
            Variables = [case A of {atom, _, _} -> A; _ -> hd(fresh(1)) end || A <- Arguments],
            Bind = {match, At, {tuple, At, Variables}, {tuple, At, expr(Arguments, Scope)}},
            Inner = Scope#scope{call = call_term(diverge_points:callee(Callee), Variables)},
            framed([Bind], noted(Call, {call, At, expr(Callee, Scope), Variables}, Inner))
    end;
expr(Node, Scope) when is_tuple(Node) ->
    case indices(Node, Scope) of
        [] -> inside(Node, Scope);
        _ -> framed([], noted(Node, inside(Node, Scope), Scope))
    end;
expr(Leaf, _) ->
    Leaf.

%% Keeps the report from being a tail call, which would drop its function from the stack.
-spec framed([tree()], tree()) -> tree().
framed(Before, Report) ->
    Identity = {remote, ?AT, {atom, ?AT, diverge_call}, {atom, ?AT, identity}},
    {block, ?AT, Before ++ [{call, ?AT, Identity, [Report]}]}.

-spec inside(tree(), scope()) -> tree().
inside({match, At, Pattern, Value}, Scope) ->
    case reports(Pattern, Scope) of
        [] ->
            {match, At, Pattern, expr(Value, Scope)};
        Reports ->
            [Whole] = fresh(1),
            {block, At, [{match, At, Whole, expr(Value, Scope)}, {match, At, Pattern, Whole}] ++
                 Reports ++ [Whole]}
    end;
inside({'case', At, Value, Clauses}, Scope) ->
    [Subject] = fresh(1),
    Probes = [apart({'case', At, Subject, Probe}) || Probe <- probes(Clauses, Scope)],
    {'case', At, {block, At, [{match, At, Subject, expr(Value, Scope)} | Probes] ++ [Subject]},
     [clause(C, Scope) || C <- Clauses]};
inside({'if', At, Clauses}, Scope) ->
    Probes = [{'if', At, Probe} || Probe <- probes(Clauses, Scope)],
    {block, At, Probes ++ [{'if', At, [clause(C, Scope) || C <- Clauses]}]};
inside({'fun', At, {clauses, Clauses}}, Scope) ->
    {'fun', At, {clauses, fun_clauses(Clauses, Scope)}};
inside({named_fun, At, Name, Clauses}, Scope) ->
    {named_fun, At, Name, fun_clauses(Clauses, Scope)};
inside({clause, _, _, _, _} = Clause, Scope) ->
    chosen_clause(Clause, Scope);
inside({Kind, At, Template, Qualifiers}, Scope) when Kind =:= lc; Kind =:= bc; Kind =:= mc ->
    {Kind, At, expr(Template, Scope), lists:append([qualifier(Q, Scope) || Q <- Qualifiers])};
inside({'maybe', At, Body}, Scope) ->
    {'maybe', At, lists:append([maybe_step(Step, Scope) || Step <- Body])};
inside({'maybe', At, Body, Else}, Scope) ->
    erlang:append_element(inside({'maybe', At, Body}, Scope), expr(Else, Scope));
inside({'fun', _, {function, _, _, _}} = Reference, _) ->
    Reference;
inside(Node, Scope) ->
    list_to_tuple(expr(tuple_to_list(Node), Scope)).

-spec maybe_step(tree(), scope()) -> [tree()].
maybe_step({maybe_match, At, Pattern, Value}, Scope) ->
    [Whole] = fresh(1),
    [{maybe_match, At, {match, At, Pattern, Whole}, expr(Value, Scope)} | reports(Pattern, Scope)] ++
        [Whole];
maybe_step(Step, Scope) ->
    [expr(Step, Scope)].

-spec qualifier(tree(), scope()) -> [tree()].
qualifier({zip, At, Generators}, Scope) ->
    Parts = [qualifier(Generator, Scope) || Generator <- Generators],
    [{zip, At, [hd(Part) || Part <- Parts]} | lists:append([tl(Part) || Part <- Parts])];
qualifier({Kind, At, Pattern, Source}, Scope)
  when Kind =:= generate; Kind =:= b_generate; Kind =:= m_generate; Kind =:= generate_strict;
       Kind =:= b_generate_strict; Kind =:= m_generate_strict ->
    [{Kind, At, Pattern, expr(Source, Scope)} | reporting_filter(Pattern, Scope)];
qualifier(Filter, Scope) ->
    %% A filter that is a guard is false when it fails, so it must stay a guard.
    case erl_lint:is_guard_test(Filter, Scope#scope.records) of
        true -> reporting_filter(Filter, Scope) ++ [Filter];
        false -> [expr(Filter, Scope)]
    end.

-spec reporting_filter(tree(), scope()) -> [tree()].
reporting_filter(Tree, Scope) ->
    [{block, ?AT, Reports ++ [{atom, ?AT, true}]}
     || Reports <- [reports(Tree, Scope)], Reports =/= []].
