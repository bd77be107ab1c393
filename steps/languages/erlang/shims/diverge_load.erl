%% Compiles a module in memory, with its points and the modules beside it that it calls.
-module(diverge_load).
-export([load/4, refuse/2]).

-type forms() :: [erl_parse:abstract_form()].
-define(CACHE, "loaded.term"). % spares a restart the compiling

-spec refuse(io:format(), [term()]) -> no_return().
refuse(Format, Arguments) ->
    throw({refuse, io_lib:format(Format, Arguments)}).

-spec load(string(), string(), integer(), [diverge_points:request()]) ->
          {diverge_call:target(), iodata()}.
load(Source, Name, Arity, Requests) ->
    Cache = filename:join("..", ?CACHE),
    {Modules, Target, Description, Sites} =
        case file:read_file(Cache) of
            {ok, Saved} ->
                binary_to_term(Saved);
            {error, _} ->
                Built = build(Source, Name, Arity, Requests),
                ok = file:write_file(Cache, term_to_binary(Built)),
                Built
        end,
    code:add_pathz(filename:join(filename:dirname(in_checkout(Source)), "../ebin")),
    diverge_cover:start(Sites),
    lists:foreach(fun install/1, Modules),
    {Target, Description}.

%% What is built is in no revision, so both versions use the checkout's.
-spec in_checkout(string()) -> string().
in_checkout(Source) ->
    os:getenv("BISECT_CHECKOUT") ++ string:prefix(Source, os:getenv("BISECT_TREE")).

-spec install({module(), binary()}) -> ok.
install({Module, Beam}) ->
    code:unstick_mod(Module), % the source may be a version of one of OTP's own
    case code:load_binary(Module, "", Beam) of
        {module, _} -> ok;
        {error, Why} -> refuse("cannot load ~tw: ~tw", [Module, Why])
    end.

-spec build(string(), string(), integer(), [diverge_points:request()]) -> tuple().
build(Source, Name, Arity, Requests) ->
    Named = [File || {File, _, _, _} <- Requests, filename:extension(File) =:= ".erl"],
    [Forms | _] = Modules = parse_all([Source | Named], filename:dirname(Source), []),
    {Probed, Outline, Sites} = diverge_cover:instrument(Modules),
    ok = file:write_file("../outline", Outline),
    case choose(Forms, Name, Arity) of
        {choices, Names} when is_list(Names) ->
            {[], {?MODULE, none}, diverge_text:utf8(["choices ", Names, $\n]), 0};
        Function ->
            Points = diverge_points:resolve(Requests, Modules),
            Beams = [compile(diverge_rewrite:forms(Each, Points)) || Each <- Probed],
            {Beams, {element(1, hd(Beams)), element(1, Function)},
             iolist_to_binary(diverge_types:describe(Forms, Function)), Sites}
    end.

%% The files, then the modules near the source that they name. The first of each module counts, as
%% the source may be a copy of one that lies beside it.
-spec parse_all([string()], string(), [string() | module()]) -> [forms()].
parse_all([], _, _) ->
    [];
parse_all([File | Rest], Folder, Done) ->
    case lists:member(File, Done) of
        true ->
            parse_all(Rest, Folder, Done);
        false ->
            Forms = parse(File, Folder),
            Known = [M || {attribute, _, module, M} <- Forms] ++ [File | Done],
            [Forms | parse_all(Rest ++ neighbours(Forms, Folder, Known), Folder, Known)]
    end.

%% A bare atom may be a module for apply/3, or by chance the name of a file that does not compile.
-spec neighbours(forms(), string(), [string() | module()]) -> [string()].
neighbours(Forms, Folder, Known) ->
    Called = diverge_points:collect(fun mentioned_module/1, Forms),
    Atoms = diverge_points:collect(fun({atom, _, Atom}) -> [Atom]; (_) -> [] end, Forms),
    Near = [{list_to_atom(filename:basename(Name, ".erl")), filename:join(Folder, Name)}
            || Pattern <- ["*.erl", "*/*.erl"], Name <- filelib:wildcard(Pattern, Folder)],
    [File || Module <- lists:usort(Called ++ Atoms) -- Known,
             {_, File} <- [lists:keyfind(Module, 1, Near)],
             lists:member(Module, Called) orelse compiles_as(Module, File, Folder)].

-spec compiles_as(module(), string(), string()) -> boolean().
compiles_as(Module, File, Folder) ->
    try compile(parse(File, Folder)) of
        {Compiled, _} -> Compiled =:= Module
    catch
        throw:{refuse, _} -> false
    end.

-spec mentioned_module(tuple()) -> [module()].
mentioned_module({remote, _, {atom, _, Module}, _}) -> [Module];
mentioned_module({function, {atom, _, Module}, _, _}) -> [Module];
mentioned_module({attribute, _, import, {Module, _}}) -> [Module];
mentioned_module(_) -> [].

-spec parse(string(), string()) -> forms().
parse(File, Folder) ->
    Includes = [Folder, filename:join(Folder, "../include")],
    {ok, Device} = file:open(File, [read]),
    case file:read(Device, 3) of
        {ok, [16#ef, 16#bb, 16#bf]} -> ok;
        _ -> file:position(Device, 0)
    end,
    {ok, Epp} = epp:open([{fd, Device}, {name, File}, {includes, Includes}, {location, {1, 1}}]),
    Forms = epp:parse_file(Epp),
    case [Error || {error, Error} <- Forms] of
        [] -> Forms;
        Errors -> refuse("~ts", [explain([{File, Errors}])])
    end.

-spec compile(forms()) -> {module(), binary()}.
compile(Forms) ->
    Lenient = [case Form of
                   {attribute, At, compile, Options} ->
                       {attribute, At, compile, lists:flatten([Options]) -- [warnings_as_errors]};
                   _ -> Form
               end || Form <- Forms],
    case compile:forms(Lenient, [export_all, return_errors]) of
        {ok, Module, Beam} -> {Module, Beam};
        {error, Errors, _} -> refuse("~ts", [explain(Errors)])
    end.

-spec explain([{string(), [tuple()]}]) -> iolist().
explain(Errors) ->
    lists:sublist([io_lib:format("~ts:~w: ~ts~n", [filename:basename(File), line(Location),
                                                   Module:format_error(What)])
                   || {File, Found} <- Errors, {Location, Module, What} <- Found], 5).

-spec line(term()) -> term().
line({Line, _Column}) -> Line;
line(Line) -> Line.

-spec choose(forms(), string(), integer()) -> {atom(), arity()} | {choices, iolist()}.
choose(_, "*", _) ->
    {choices, "any"};
choose(Forms, Name, Arity) ->
    All = [{F, A} || {function, _, F, A, _} <- Forms],
    Exported = lists:append([List || {attribute, _, export, List} <- Forms]),
    Fitting = [{F, A} || {F, A} <- All, Name =:= "" orelse atom_to_list(F) =:= Name,
                         Arity < 0 orelse A =:= Arity],
    case {Fitting, [F || F <- Fitting, lists:member(F, Exported)]} of
        {[Only], _} -> Only;
        {_, [Only]} -> Only;
        {[], _} -> refuse("no function ~ts~ts; there are: ~ts",
                          [Name, [[$/ | integer_to_list(Arity)] || Arity >= 0], names(All)]);
        _ -> {choices, names(Fitting)}
    end.

-spec names([{atom(), arity()}]) -> iolist().
names(Functions) ->
    lists:join(", ", [io_lib:format("~tw/~w", [F, A]) || {F, A} <- Functions]).
