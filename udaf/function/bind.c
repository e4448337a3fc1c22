// Ranks a name's overloads against a call's arguments, and binds the best.
#include "udaf/function/bind.h"

#include "udaf/base/memory.h"
#include "udaf/function/cast.h"
#include "udaf/function/host.h"
#include "udaf/function/signature.h"

// One step of casting outweighs any number of generic patterns.
enum { CAST_WEIGHT = 1 << 20 };
#define LARGEST_BUFFER GIB

typedef struct {
    const rf_function *function;
    signature declared;
    const rf_type **types; // that the arguments are cast to
    const rf_type *common; // T
    int64_t cost;
} candidate;

// What the Ts have in common; NULL if nothing.
static const rf_type *common_type(rf_arena *arena, const signature *declared,
                                  const function_argument *arguments, size_t count) {
    const rf_type *common = type_of(RF_NULL);
    for (size_t i = 0; i < count && common; i++) {
        pattern_form form = signature_argument(declared, i)->pattern.form;
        const rf_type *type = arguments[i].type;
        if (form == PATTERN_ARRAY_OF_T && type->kind == RF_ARRAY)
            type = type->children[0];
        else if (form != PATTERN_T)
            continue;
        common = common->kind == RF_NULL ? type : type_common(arena, common, type);
    }
    return common;
}

static const rf_type *type_of_kind(rf_arena *arena, rf_kind kind, const rf_type *given) {
    if (given->kind == kind)
        return given;
    if (kind == RF_DECIMAL)
        return type_as_decimal(given);
    if (given->kind != RF_NULL || kind == RF_STRUCT)
        return NULL;
    return kind == RF_ARRAY ? type_array(arena, given) : type_map(arena, given, given);
}

// The type that the pattern makes of `given`; NULL if it does not fit.
static const rf_type *resolve(rf_arena *arena, const type_pattern *pattern, const rf_type *common,
                              const rf_type *given) {
    switch (pattern->form) {
    case PATTERN_EXACT:
        return pattern->type;
    case PATTERN_KIND:
        return type_of_kind(arena, pattern->kind, given);
    case PATTERN_ARRAY_OF_T:
        return type_array(arena, common);
    case PATTERN_T:
        return common;
    default:
        return given;
    }
}

static bool fits(rf_arena *arena, candidate *overload, const function_argument *arguments,
                 size_t count) {
    if (!signature_takes(&overload->declared, count))
        return false;
    overload->common = common_type(arena, &overload->declared, arguments, count);
    if (!overload->common)
        return false;
    overload->types = ARENA_ARRAY(arena, const rf_type *, count);
    for (size_t i = 0; i < count; i++) {
        const type_pattern *pattern = &signature_argument(&overload->declared, i)->pattern;
        const rf_type *given = arguments[i].type;
        const rf_type *wanted = resolve(arena, pattern, overload->common, given);
        int cost = wanted ? cast_implicit_cost(given, wanted) : -1;
        if (cost < 0)
            return false;
        overload->types[i] = wanted;
        overload->cost += (int64_t)cost * CAST_WEIGHT + pattern->form;
    }
    return true;
}

static const declared_argument *missing_constant(const candidate *overload,
                                                 const function_argument *arguments, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (signature_argument(&overload->declared, i)->is_constant && !arguments[i].constant)
            return signature_argument(&overload->declared, i);
    return NULL;
}

static rf_status report_misfit(rf_arena *arena, const function_entry *entry,
                               const function_argument *arguments, size_t count,
                               const declared_argument *varying, rf_error *error) {
    rf_bytes types = {0}, overloads = {0};
    for (size_t i = 0; i < count; i++)
        bytes_printf(&types, "%s%s", i ? ", " : "", type_name(arena, arguments[i].type));
    for (size_t i = 0; i < entry->count; i++)
        bytes_printf(&overloads, "%s  %s", i ? "\n" : "",
                     function_signature(arena, entry->name, entry->overloads[i]));
    if (varying)
        error_set(error, "the argument %s of %s must be a constant", varying->name, entry->name);
    else
        error_set(error, "%s cannot be called with (%s)", entry->name, bytes_string(&types));
    error_detail(error, "%s", bytes_string(&overloads));
    bytes_release(&types);
    bytes_release(&overloads);
    return error_hint(error, varying ? "give a literal or a :parameter there"
                                     : "use one of the forms above; CAST changes a value's type");
}

static rf_status choose(rf_arena *arena, const function_entry *entry,
                        const function_argument *arguments, size_t count, candidate *best,
                        rf_error *error) {
    const declared_argument *varying = NULL;
    for (size_t i = 0; i < entry->count; i++) {
        candidate overload = {.function = entry->overloads[i]};
        RF_TRY(signature_parse(arena, overload.function, &overload.declared, error));
        if (!fits(arena, &overload, arguments, count))
            continue;
        const declared_argument *missing = missing_constant(&overload, arguments, count);
        if (missing)
            varying = missing;
        else if (!best->function || overload.cost < best->cost)
            *best = overload;
    }
    return best->function ? RF_OK : report_misfit(arena, entry, arguments, count, varying, error);
}

// Until `bind` says otherwise, a bare kind or ANY is the type of the first such argument.
static const rf_type *declared_result(rf_arena *arena, const candidate *chosen, size_t count) {
    const type_pattern *result = &chosen->declared.result;
    if (result->form != PATTERN_KIND && result->form != PATTERN_ANY)
        return resolve(arena, result, chosen->common, NULL);
    for (size_t i = 0; i < count; i++)
        if (result->form == PATTERN_ANY || chosen->types[i]->kind == result->kind)
            return chosen->types[i];
    return NULL;
}

static void unbind(void *data) {
    rf_arena scratch = {0};
    rf_error ignored;
    host_call host = {.bound = data, .error = &ignored, .arena = &scratch};
    host.bound->function->unbind(host_enter(&host, "unbind"));
    host_leave(&host, RF_OK);
    arena_release(&scratch);
}

static rf_status call_bind(rf_arena *arena, bound_function *bound,
                           const function_argument *arguments, rf_error *error) {
    size_t count = bound->call.argument_count;
    const rf_value **constants = ARENA_ARRAY(arena, const rf_value *, count);
    for (size_t i = 0; i < count; i++) {
        if (!arguments[i].constant)
            continue;
        rf_value *constant = ARENA_NEW(arena, rf_value);
        constants[i] = constant;
        if (arguments[i].constant->is_null)
            constant->is_null = true;
        else if (type_equal(arguments[i].type, bound->call.argument_types[i]))
            *constant = *arguments[i].constant;
        else
            RF_TRY(cast_value(arena, arguments[i].type, arguments[i].constant,
                              bound->call.argument_types[i], constant, error));
    }
    host_call host = {.bound = bound, .error = error, .arena = arena};
    RF_TRY(host_leave(&host, bound->function->bind(host_enter(&host, "bind"), constants)));
    bound->call = host.call;
    return RF_OK;
}

rf_status function_bind(rf_arena *arena, const function_entry *entry,
                        const function_argument *arguments, size_t count,
                        const bound_function **bound, rf_error *error) {
    candidate chosen = {0};
    rf_arena scratch = {0};
    rf_status status = choose(&scratch, entry, arguments, count, &chosen, error);
    arena_release(&scratch);
    RF_TRY(status);
    // Only the winner is worked out in the query's arena, which may hold very many calls.
    const rf_function *function = chosen.function;
    RF_TRY(signature_parse(arena, function, &chosen.declared, error));
    fits(arena, &chosen, arguments, count);
    bound_function *made = ARENA_NEW(arena, bound_function);
    *made = (bound_function){.name = arena_string(arena, entry->name),
                             .function = function,
                             .call = {.host = &host_table,
                                      .argument_count = count,
                                      .argument_types = chosen.types,
                                      .result_type = declared_result(arena, &chosen, count),
                                      .buffer_size = function->buffer_size},
                             .is_plugin = !entry->topic};
    if (function->bind)
        RF_TRY(call_bind(arena, made, arguments, error));
    if (function->unbind)
        arena_defer(arena, unbind, made);
    if (made->is_plugin && made->call.result_type && made->call.result_type->kind == RF_BIGINT)
        made->call.result_type = type_of(RF_BIGINT); // it may outgrow an INT argument
    size_t largest = MIN(LARGEST_BUFFER, memory_limit());
    const rf_type *result = made->call.result_type;
    if (!result || (function->generate && result->kind != RF_STRUCT))
        return error_set(error, "%s must give %s, in .returns or from its bind callback",
                         entry->name, function->generate ? "a STRUCT of columns" : "a result type");
    if (made->call.buffer_size > largest)
        return error_set(
            error, "%s asks for a buffer of %zu bytes, and --memory or the interface allow %zu",
            entry->name, made->call.buffer_size, largest);
    made->call.buffer_size = round_up(made->call.buffer_size, 8);
    *bound = made;
    return RF_OK;
}

const char *function_signature(rf_arena *arena, const char *name, const rf_function *function) {
    return arena_printf(arena, "%s(%s) RETURNS %s", name,
                        function->arguments ? function->arguments : "",
                        function->returns ? function->returns : "ANY");
}
