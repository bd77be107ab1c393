%% Describes a function: its -spec in the neutral type notation, and the module's constants.
-module(diverge_types).
-export([describe/2]).

-record(env, {forms :: [tuple()], variables = #{} :: map(), depth = 0 :: non_neg_integer()}).
-type env() :: #env{}.
-define(MAX_EXPANSION, 6). % of types with parameters, which are written out in place

-spec describe([tuple()], {atom(), arity()}) -> iodata().
describe(Forms, {Name, Arity}) ->
    Env = #env{forms = Forms},
    Constants = lists:usort(diverge_points:collect(fun constant/1,
                                                   [F || {function, _, _, _, _} = F <- Forms])),
    Lines = [["function ", atom_to_list(Name), $/, integer_to_list(Arity)]] ++
        [["parameter ", Type] || Type <- parameters(Name, Arity, Env)] ++
        [["type ", identifier(Type), " ", type(Body, Env)]
         || {attribute, _, Kind, {Type, Body, []}} <- Forms,
            Kind =:= type orelse Kind =:= opaque] ++
        [["type record_", identifier(Record), " ", record(Record, [], Env)]
         || {attribute, _, record, {Record, _}} <- Forms] ++
        [["type ", Any, " integer|float|bool|atom|string|[any]|{}|{any}|{any,any}|{any,any,any}|"
          "binary|map(any,any)"] || Any <- ["any", "term"]] ++
        [["constant ", diverge_text:constant(C)] || C <- Constants],
    [[diverge_text:utf8(Line), $\n] || Line <- Lines].

-spec constant(tuple()) -> [term()].
constant({Kind, _, Value}) when Kind =:= integer; Kind =:= char; Kind =:= float; Kind =:= atom;
                                Kind =:= string ->
    [Value];
constant(_) ->
    [].

-spec parameters(atom(), arity(), env()) -> [iolist()].
parameters(Name, Arity, #env{forms = Forms} = Env) ->
    Clauses = [spec_clause(Clause, Env)
               || {attribute, _, spec, {Key, Spec}} <- Forms, Clause <- Spec,
                  lists:suffix([Name, Arity], tuple_to_list(Key))],
    [case Clauses of
         [] -> unsupported("the function has no -spec");
         _ -> union([lists:nth(Nth, Clause) || Clause <- Clauses])
     end || Nth <- lists:seq(1, Arity)].

-spec spec_clause(tuple(), env()) -> [iolist()].
spec_clause({type, _, bounded_fun, [Fun, Constraints]}, Env) ->
    Bound = [{V, {Type, none}} || {type, _, constraint, [_, [{var, _, V}, Type]]} <- Constraints],
    spec_clause(Fun, Env#env{variables = maps:from_list(Bound)});
spec_clause({type, _, 'fun', [{type, _, product, Types}, _]}, Env) ->
    types(Types, Env).

-spec types([tuple()], env()) -> [iolist()].
types(Types, Env) ->
    [type(Type, Env) || Type <- Types].

-spec type(tuple(), env()) -> iolist().
type(_, #env{depth = Depth}) when Depth > ?MAX_EXPANSION -> "never";
type({ann_type, _, [_, Type]}, Env) -> type(Type, Env);
type({atom, _, Atom}, _) -> quoted($', atom_to_list(Atom));
type({var, _, Name}, #env{variables = Variables} = Env) ->
    case Variables of
        #{Name := {Type, none}} -> type(Type, Env#env{variables = maps:remove(Name, Variables)});
        #{Name := {Type, Outer}} -> type(Type, Outer);
        _ -> "any"
    end;
type({user_type, _, Name, []}, _) -> identifier(Name);
type({user_type, _, Name, Arguments}, #env{forms = Forms, depth = Depth} = Env) ->
    hd([type(Body, Env#env{depth = Depth + 1, variables = maps:from_list(
            [{V, {A, Env}} || {{var, _, V}, A} <- lists:zip(Parameters, Arguments)])})
        || {attribute, _, _, {Defined, Body, Parameters}} <- Forms, Defined =:= Name,
           length(Parameters) =:= length(Arguments)] ++ [identifier(Name)]);
type({remote_type, _, [{atom, _, unicode}, {atom, _, chardata}, _]}, _) -> "string";
type({remote_type, _, [{atom, _, Module}, {atom, _, Name}, _]}, _) ->
    unsupported(io_lib:format("cannot generate ~tw:~tw()", [Module, Name]));
type({type, _, Name, Arguments}, Env) -> builtin(Name, Arguments, Env);
type(Number, _) -> integer_to_list(evaluate(Number)).

-spec builtin(atom(), [tuple()] | any, env()) -> iolist().
builtin(union, Types, Env) -> union(types(Types, Env));
builtin(range, Ends, Env) -> lists:join("..", types(Ends, Env));
builtin(tuple, any, _) -> "{}|{any}|{any,any}";
builtin(tuple, Types, Env) -> tuple(types(Types, Env));
builtin(nil, [], _) -> "[]";
builtin(list, [Type], Env) -> list(type(Type, Env), "0..");
builtin(nonempty_list, Types, Env) -> list(hd(types(Types, Env) ++ ["any"]), "1..");
builtin(map, any, _) -> "map(any,any)";
builtin(map, Fields, Env) -> ["as('map',", tuple([map_field(F, Env) || F <- Fields]), ")"];
builtin(record, [{atom, _, Name}], _) -> ["record_", identifier(Name)];
builtin(record, [{atom, _, Name} | Fields], Env) -> record(Name, Fields, Env);
builtin(binary, [Base, Unit], _) ->
    case {evaluate(Base), evaluate(Unit)} of
        {Bits, 0} when Bits rem 8 =:= 0 -> ["binary(", integer_to_list(Bits div 8), ")"];
        {Bits, 8} when Bits rem 8 =:= 0 -> ["binary(", integer_to_list(Bits div 8), "..)"];
        _ -> unsupported("cannot generate bit strings of that size")
    end;
builtin(Name, _, _) ->
    Same = [any, term, integer, pos_integer, non_neg_integer, neg_integer, float, number, boolean,
            atom, string, char, byte, binary, list],
    Others = #{nonempty_string => "string(1..)", nonempty_binary => "binary(1..)",
               bitstring => "binary", arity => "byte", module => "atom", node => "atom",
               timeout => "0..|'infinity'", iolist => "[byte|binary|[byte]]",
               iodata => "binary|[byte|binary|[byte]]", mfa => "{atom,atom,byte}"},
    case lists:member(Name, Same) of
        true -> atom_to_list(Name);
        false -> maps:get(Name, Others, unsupported(io_lib:format("cannot generate ~w()", [Name])))
    end.

%% Each field is a list of pairs; the adapter joins them into one map.
-spec map_field(tuple(), env()) -> iolist().
map_field({type, _, Kind, [Key | _] = Pair}, Env) ->
    Least = case Kind of map_field_exact -> "1.."; map_field_assoc -> "0.." end,
    list(tuple(types(Pair, Env)), [Least | ["1" || element(1, Key) =:= atom]]).

-spec record(atom(), [tuple()], env()) -> iolist().
record(Name, Refined, #env{forms = Forms} = Env) ->
    Overrides = [{Field, Type} || {type, _, field_type, [{atom, _, Field}, Type]} <- Refined],
    Field = fun({typed_record_field, Plain, Type}) -> {element(3, element(3, Plain)), Type};
               (Plain) -> {element(3, element(3, Plain)), {var, 0, '_'}}
            end,
    tuple([quoted($', atom_to_list(Name)) |
           [type(proplists:get_value(Key, Overrides, Type), Env)
            || {attribute, _, record, {Defined, Fields}} <- Forms, Defined =:= Name,
               {Key, Type} <- lists:map(Field, Fields)]]).

%% "never" marks where expansion stopped: such an alternative, and what needs it, is left out.
-spec union([iolist()]) -> iolist().
union(Types) ->
    case [Type || Type <- Types, Type =/= "never"] of
        [] -> "never";
        Left -> lists:join("|", Left)
    end.

-spec tuple([iolist()]) -> iolist().
tuple(Types) ->
    case lists:member("never", Types) of
        true -> "never";
        false -> ["{", lists:join(",", Types), "}"]
    end.

-spec list(iolist(), iolist()) -> iolist().
list("never", "0..") -> "[]";
list("never", _) -> "never";
list(Element, Length) -> ["[", Element, ",", Length, "]"].

-spec evaluate(tuple()) -> integer().
evaluate(Expression) ->
    {value, Value, _} = erl_eval:expr(Expression, []),
    Value.

-spec identifier(atom()) -> string().
identifier(Name) ->
    re:replace(atom_to_list(Name), "[^A-Za-z0-9]", "_", [global, unicode, {return, list}]).

-spec unsupported(iolist()) -> iolist().
unsupported(Why) ->
    ["unsupported(", quoted($", lists:flatten(Why)), ")"].

-spec quoted(char(), string()) -> iolist().
quoted(Quote, Text) ->
    Escape = fun($\n) -> "\\n"; (C) when C =:= Quote; C =:= $\\ -> [$\\, C]; (C) -> C end,
    [Quote, lists:map(Escape, Text), Quote].
