%% Reads inputs, and writes terms so that equal terms give equal text in any process.
-module(diverge_text).
-export([arguments/1, constant/1, term/1, call/2, utf8/1]).

-spec arguments([binary()]) -> [term()].
arguments(Tokens) ->
    {Tuple, []} = decode(Tokens),
    tuple_to_list(Tuple).

-spec decode([binary()]) -> {term(), [binary()]}.
decode([<<"f", Float/binary>> | Rest]) ->
    {binary_to_float(Float), Rest};
decode([<<Tag, Count/binary>> | Rest]) when Tag >= $a ->
    {Items, After} = decode_items(binary_to_integer(Count), Rest, []),
    {build(Tag, Items), After};
decode([Integer | Rest]) ->
    {binary_to_integer(Integer), Rest}.

-spec decode_items(non_neg_integer(), [binary()], [term()]) -> {[term()], [binary()]}.
decode_items(0, Rest, Items) ->
    {lists:reverse(Items), Rest};
decode_items(Count, Tokens, Items) ->
    {Item, Rest} = decode(Tokens),
    decode_items(Count - 1, Rest, [Item | Items]).

-spec build(char(), [term()]) -> term().
build($t, Items) -> list_to_tuple(Items);
build($a, Codes) -> list_to_atom(Codes);
build($b, Bytes) -> list_to_binary(Bytes);
build($m, Pairs) -> maps:from_list(Pairs);
build($w, [map, Parts]) -> maps:from_list(lists:append(tuple_to_list(Parts)));
build(_, Items) -> Items.

-spec constant(number() | atom() | string()) -> iodata().
constant(Integer) when is_integer(Integer) -> integer_to_binary(Integer);
constant(Float) when is_float(Float) -> [$f, float_to_binary(Float)];
constant(Atom) when is_atom(Atom) -> codes($a, atom_to_list(Atom));
constant(String) -> codes($s, String).

-spec codes(char(), string()) -> iodata().
codes(Tag, Codes) ->
    [Tag, integer_to_binary(length(Codes)) | [[$\s, integer_to_binary(C)] || C <- Codes]].

-spec utf8(unicode:chardata()) -> binary().
utf8(Characters) ->
    unicode:characters_to_binary(Characters).

-spec call(atom() | string(), [term()]) -> iodata().
call(Name, Arguments) ->
    Shown = if is_atom(Name) -> write(Name); true -> utf8(Name) end,
    [Shown, $(, lists:join(", ", [write(A) || A <- Arguments]), $)].

-spec term(term()) -> binary().
term(Integer) when is_integer(Integer) -> integer_to_binary(Integer);
term(true) -> <<"true">>;
term(false) -> <<"false">>;
term(Term) -> iolist_to_binary(write(Term)).

-spec write(term()) -> iodata().
write(Integer) when is_integer(Integer) -> integer_to_binary(Integer);
write(Float) when is_float(Float) -> float_to_binary(Float, [short]);
write(Atom) when is_atom(Atom) -> utf8(io_lib:write_atom(Atom));
write([]) -> <<"[]">>;
write([{_, _, _, [{Key, _} | _]} | _] = List) when Key =:= file; Key =:= error_info ->
    case is_stack(List) of
        true -> <<"#Stack">>;
        false -> [$[, items(List), $]]
    end;
write(List) when is_list(List) ->
    case is_text(List) of
        true -> quoted(List);
        false -> [$[, items(List), $]]
    end;
write(Tuple) when is_tuple(Tuple) -> [${, items(tuple_to_list(Tuple)), $}];
write(Map) when is_map(Map) ->
    Pairs = [[write(K), " => ", write(V)] || {K, V} <- lists:sort(maps:to_list(Map))],
    ["#{", lists:join($,, Pairs), $}];
write(Binary) when is_binary(Binary), Binary =/= <<>> ->
    Bytes = binary_to_list(Binary),
    ["<<", case is_text(Bytes) of true -> quoted(Bytes); false -> items(Bytes) end, ">>"];
write(Bits) when is_bitstring(Bits) -> io_lib:write(Bits);
write(Fun) when is_function(Fun) ->
    case erlang:fun_info(Fun, type) of
        {type, external} -> utf8(erlang:fun_to_list(Fun));
        {type, local} -> ["#Fun/", write(element(2, erlang:fun_info(Fun, arity)))]
    end;
write(Pid) when is_pid(Pid) -> <<"#Pid">>;
write(Port) when is_port(Port) -> <<"#Port">>;
write(Reference) when is_reference(Reference) -> <<"#Ref">>.

-spec items(maybe_improper_list()) -> iodata().
items([]) -> [];
items([Last]) -> write(Last);
items([Item | Rest]) when is_list(Rest) -> [write(Item), $,, items(Rest)];
items([Item | Tail]) -> [write(Item), $|, write(Tail)].

%% As `catch` gives it. Its files and lines differ between any two versions.
-spec is_stack(term()) -> boolean().
is_stack([{Module, Name, _, Place} | Rest]) when is_atom(Module), is_atom(Name), is_list(Place) ->
    is_stack(Rest);
is_stack(Rest) -> Rest =:= [].

%% Printable ASCII only: with control characters, lists of small numbers would pass for text.
-spec is_text(term()) -> boolean().
is_text([C | Rest]) when is_integer(C), C >= $\s, C =< $~ -> is_text(Rest);
is_text(Rest) -> Rest =:= [].

-spec quoted(string()) -> iodata().
quoted(Text) ->
    [$", [if C =:= $"; C =:= $\\ -> [$\\, C]; true -> C end || C <- Text], $"].
