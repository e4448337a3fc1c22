// Turns a C++17 class into an aggregate.
//
//     struct Longest {
//         std::string best;
//         void update(std::string_view s) { ... }
//         void merge(const Longest &other) { ... }
//         std::string evaluate() { return best; }
//         template <class Archive> void fields(Archive &archive) { archive(best); }
//     };
//     static const rf_function longest = rf::aggregate<Longest>("longest", "s STRING", "STRING");
//     RF_PLUGIN(&longest)
//
// A class that is trivially copyable lies in the buffer and needs no `fields`. Any other is made
// with `new` and destroyed with its buffer, and what it allocates counts against the job's memory.
// An exception ends the job with its message.
#ifndef RANKFOLD_HPP
#define RANKFOLD_HPP

#include "rankfold.h"

#include <cstdlib>
#include <exception>
#include <malloc.h>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#pragma GCC visibility push(hidden)
namespace rf {

// A constructor may take the call's constant arguments.
class Constants {
  public:
    Constants(const rf_call *call, const rf_value *values) : call_(call), values_(values) {}
    size_t size() const { return call_->argument_count; }
    // NULL where the argument varies by row.
    const rf_value &operator[](size_t index) const { return values_[index]; }

  private:
    const rf_call *call_;
    const rf_value *values_;
};

namespace detail {

// The bytes that the plugin holds from `new`.
inline ptrdiff_t allocated;

// The host has the message already.
struct HostFailure {};

inline void require(rf_status status) {
    if (status != RF_OK)
        throw HostFailure();
}

template <class Work> rf_status guarded(rf_call *call, Work work) noexcept {
    try {
        work();
        return RF_OK;
    } catch (const HostFailure &) {
        return RF_FAILED;
    } catch (const std::exception &thrown) {
        return rf_fail(call, "%s", thrown.what());
    } catch (...) {
        return rf_fail(call, "it threw something that is no std::exception");
    }
}

template <template <class> class Use, class T, class = void> constexpr bool allows = false;
template <template <class> class Use, class T>
constexpr bool allows<Use, T, std::void_t<Use<T>>> = true;

class Writer;
template <class T> using Fields = decltype(std::declval<T &>().fields(std::declval<Writer &>()));
template <class T> using Range = decltype(std::declval<T &>().begin(), std::declval<T &>().size());
template <class T>
using Resizable = decltype(std::declval<T &>().resize(0), std::declval<T &>().data());
template <class T> using Map = typename T::mapped_type;
template <class T> using Tuple = decltype(std::tuple_size<T>::value);
template <class T> using Optional = decltype(std::declval<T &>().has_value());
template <class T> using Adaptor = typename T::container_type;
template <class T> using Agree = decltype(&T::agree);

// The container under a queue, a stack or a priority queue.
template <class T> typename T::container_type &container_of(T &adaptor) {
    struct Opened : T {
        static typename T::container_type &of(T &closed) { return closed.*&Opened::c; }
    };
    return Opened::of(adaptor);
}

template <class T> constexpr bool travels_as_bytes() {
    if constexpr (allows<Optional, T> || allows<Tuple, T>)
        return false;
    else
        return std::is_trivially_copyable_v<T> && !allows<Fields, T> && !allows<Range, T> &&
               !std::is_pointer_v<T>;
}

template <class T> constexpr bool is_block() {
    if constexpr (allows<Resizable, T>)
        return travels_as_bytes<typename T::value_type>();
    else
        return false;
}

// What writing and reading have in common. `Side` supplies `bytes`, `optional` and `container`.
template <class Side> class Archive {
  public:
    explicit Archive(rf_call *call) : call_(call) {}
    template <class... Values> void operator()(Values &...values) { (one(values), ...); }

  protected:
    rf_call *call_;

  private:
    template <class Value> void one(Value &given) {
        using T = std::remove_const_t<Value>;
        T &value = const_cast<T &>(given);
        Side &side = static_cast<Side &>(*this);
        if constexpr (allows<Fields, T>)
            value.fields(side);
        else if constexpr (travels_as_bytes<T>())
            side.bytes(&value, sizeof value);
        else if constexpr (allows<Optional, T>)
            side.optional(value);
        else if constexpr (allows<Tuple, T>)
            std::apply(side, value);
        else if constexpr (allows<Adaptor, T>)
            one(container_of(value));
        else {
            static_assert(allows<Range, T> && !std::is_trivially_copyable_v<T>,
                          "give this type a `fields` member; a pointer or a view cannot travel");
            side.container(value);
        }
    }
};

class Writer : public Archive<Writer> {
  public:
    using Archive::Archive;
    void bytes(const void *data, size_t size) { require(rf_write(call_, data, size)); }

    template <class T> void optional(T &value) {
        bool is_set = value.has_value();
        (*this)(is_set);
        if (is_set)
            (*this)(*value);
    }

    template <class T> void container(T &items) {
        size_t count = items.size();
        (*this)(count);
        if constexpr (is_block<T>())
            bytes(items.data(), count * sizeof *items.data());
        else
            for (const typename T::value_type &item : items)
                (*this)(item);
    }
};

class Reader : public Archive<Reader> {
  public:
    using Archive::Archive;
    void bytes(void *data, size_t size) { require(rf_read(call_, data, size)); }

    template <class T> void optional(T &value) {
        bool is_set = false;
        (*this)(is_set);
        if (is_set)
            (*this)(value.emplace());
        else
            value.reset();
    }

    template <class T> void container(T &items) {
        size_t count = 0;
        (*this)(count);
        items.clear();
        if constexpr (is_block<T>()) {
            items.resize(count);
            bytes(items.data(), count * sizeof *items.data());
        } else {
            while (count-- > 0)
                items.insert(items.end(), item<T>());
        }
    }

  private:
    template <class T> auto item() {
        if constexpr (allows<Map, T>) {
            std::pair<typename T::key_type, typename T::mapped_type> entry{};
            (*this)(entry);
            return entry;
        } else {
            typename T::value_type value{};
            (*this)(value);
            return value;
        }
    }
};

// Whether a C++ type can stand for a SQL type. A result may be nested.
template <class T> bool suits(const rf_type *type) {
    rf_kind kind = type->kind;
    if constexpr (std::is_same_v<T, rf_value>)
        return true;
    else if constexpr (std::is_same_v<T, rf_items>)
        return kind >= RF_ARRAY;
    else if constexpr (std::is_same_v<T, bool>)
        return kind == RF_BOOLEAN;
    else if constexpr (std::is_same_v<T, __int128>)
        return kind == RF_DECIMAL;
    else if constexpr (std::is_integral_v<T>)
        return kind == RF_BIGINT || (kind >= RF_DATE && kind <= RF_DURATION);
    else if constexpr (std::is_floating_point_v<T>)
        return kind == RF_DOUBLE;
    else if constexpr (std::is_convertible_v<T, std::string_view>)
        return kind == RF_STRING;
    else if constexpr (allows<Optional, T>)
        return suits<typename T::value_type>(type);
    else if constexpr (allows<Map, T>)
        return kind == RF_MAP && suits<typename T::key_type>(type->children[0]) &&
               suits<typename T::mapped_type>(type->children[1]);
    else if constexpr (allows<Range, T>)
        return kind == RF_ARRAY && suits<typename T::value_type>(type->children[0]);
    else
        return kind == RF_STRUCT && type->child_count == std::tuple_size_v<T> &&
               std::apply(
                   [&, i = size_t()](const auto &...field) mutable {
                       return (suits<std::decay_t<decltype(field)>>(type->children[i++]) && ...);
                   },
                   T());
}

template <class T> T argument(rf_row row, size_t index) {
    if constexpr (std::is_same_v<T, rf_value>)
        return rf_get(row, index);
    else if constexpr (allows<Optional, T>)
        return rf_is_null(row, index) ? T() : T(argument<typename T::value_type>(row, index));
    else if constexpr (std::is_same_v<T, rf_items>)
        return rf_nested(row, index);
    else if constexpr (std::is_same_v<T, bool>)
        return rf_boolean(row, index);
    else if constexpr (std::is_same_v<T, __int128>)
        return rf_decimal(row, index);
    else if constexpr (std::is_arithmetic_v<T>) {
        static_assert(sizeof(T) == 8, "a BIGINT is an int64_t, and a DOUBLE a double");
        return RF_ARGUMENT(T, row, index);
    } else
        return T(rf_string(row, index).data, rf_string(row, index).length);
}

template <class T> rf_value result_of(rf_call *call, const T &given);

// Appends a result's parts to `items`.
template <class Parts> void put_each(rf_call *call, rf_value *&items, const Parts &parts) {
    std::apply([&](const auto &...part) { ((*items++ = result_of(call, part)), ...); }, parts);
}

template <class T> rf_items items_of(rf_call *call, const T &given) {
    size_t count = 0;
    if constexpr (allows<Range, T>)
        count = given.size() * (allows<Map, T> ? 2 : 1);
    else
        count = std::tuple_size_v<T>;
    rf_value *items = static_cast<rf_value *>(rf_allocate(call, count * sizeof(rf_value)));
    rf_value *next = items;
    if constexpr (allows<Map, T>)
        for (const auto &entry : given)
            put_each(call, next, entry);
    else if constexpr (allows<Range, T>)
        for (const typename T::value_type &item : given)
            *next++ = result_of(call, item);
    else
        put_each(call, next, given);
    return rf_items{items, count};
}

template <class T> rf_value result_of(rf_call *call, const T &given) {
    rf_value value{};
    if constexpr (std::is_same_v<T, rf_value>) {
        value = given;
    } else if constexpr (allows<Optional, T>) {
        value.is_null = true;
        if (given)
            value = result_of(call, *given);
    } else if constexpr (std::is_same_v<T, rf_items>) {
        value.items = given;
    } else if constexpr (std::is_same_v<T, bool>) {
        value.boolean = given;
    } else if constexpr (std::is_same_v<T, __int128>) {
        value.decimal = given;
    } else if constexpr (std::is_integral_v<T>) {
        value.bigint = static_cast<int64_t>(given);
    } else if constexpr (std::is_floating_point_v<T>) {
        value.real = static_cast<double>(given);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
        std::string_view text = given;
        value.text = rf_copy_text(call, text.data(), text.size());
    } else {
        value.items = items_of(call, given);
    }
    return value;
}

template <class Method> struct Parameters;
template <class Result, class Class, class... Given>
struct Parameters<Result (Class::*)(Given...)> {
    using List = std::tuple<std::decay_t<Given>...>;
};
template <class Result, class Class, class... Given>
struct Parameters<Result (Class::*)(Given...) noexcept> : Parameters<Result (Class::*)(Given...)> {
};

template <class State> struct Callbacks {
    using Arguments = typename Parameters<decltype(&State::update)>::List;
    using Indexes = std::make_index_sequence<std::tuple_size_v<Arguments>>;
    using Result = std::decay_t<decltype(std::declval<State &>().evaluate())>;
    static constexpr bool is_plain =
        std::is_trivially_copyable_v<State> && alignof(State) <= 8 && !allows<Fields, State>;
    static constexpr bool takes_row = std::is_same_v<Arguments, std::tuple<rf_row>>;
    static_assert(is_plain || allows<Fields, State>,
                  "this class does not travel as its bytes, so it needs "
                  "`template <class Archive> void fields(Archive &archive) { archive(a, b); }`");

    static State &state(const void *buffer) {
        void *own = const_cast<void *>(buffer);
        return is_plain ? *static_cast<State *>(own) : **static_cast<State **>(own);
    }

    static State make(rf_call *call) {
        if constexpr (!std::is_aggregate_v<State> && std::is_constructible_v<State, Constants>)
            return State(Constants(call, static_cast<const rf_value *>(call->settings)));
        else
            return State();
    }

    template <class Work> static rf_status counted(rf_call *call, Work work) {
        ptrdiff_t before = allocated;
        RF_TRY(guarded(call, work));
        return is_plain || allocated == before ? RF_OK
                                               : call->host->count_memory(call, allocated - before);
    }

    template <size_t... index>
    static bool takes(const rf_call *call, std::index_sequence<index...>) {
        if constexpr (takes_row)
            return true;
        else
            return call->argument_count >= sizeof...(index) &&
                   (suits<std::tuple_element_t<index, Arguments>>(call->argument_types[index]) &&
                    ...);
    }

    // The first object is made here, so that constants which it refuses fail before any row is
    // read.
    static rf_status bind(rf_call *call, const rf_value *const *constants) {
        size_t count = call->argument_count;
        rf_value *values = static_cast<rf_value *>(rf_allocate(call, count * sizeof(rf_value)));
        for (size_t i = 0; i < count; i++)
            values[i] = constants[i] ? *constants[i] : result_of(call, std::optional<bool>());
        call->settings = values;
        if (!takes(call, Indexes()))
            return rf_fail(call,
                           "the parameters of its `update` do not suit its declared arguments");
        return guarded(call, [&] {
            if (call->result_type && !suits<Result>(call->result_type))
                throw std::logic_error(
                    "what its `evaluate` returns does not suit its declared type");
            delete new State(make(call));
        });
    }

    static rf_status initialize(rf_call *call, void *buffer) {
        return counted(call, [&] {
            if constexpr (is_plain) {
                new (buffer) State(make(call));
            } else {
                State *made = *static_cast<State **>(buffer) = new State(make(call));
                require(call->host->at_free(
                    call, [](void *own) { delete static_cast<State *>(own); }, made));
            }
        });
    }

    template <size_t... index>
    static void add(State &group, rf_row row, std::index_sequence<index...>) {
        if constexpr (takes_row)
            group.update(row);
        else
            group.update(argument<std::tuple_element_t<index, Arguments>>(row, index)...);
    }

    static rf_status update(rf_call *call, const rf_update_batch *batch) {
        const rf_update_batch rows = *batch;
        return counted(call, [&] {
            size_t i = 0;
            try {
                for (; i < rows.count; i++)
                    add(state(rows.buffers + (rows.groups ? rows.groups[i] * rows.stride : 0)),
                        rf_row{rows.arguments, i}, Indexes());
            } catch (...) {
                call->failed_row = i;
                throw;
            }
        });
    }

    static rf_status merge(rf_call *call, void *into, const void *from) {
        return counted(call, [&] { state(into).merge(std::as_const(state(from))); });
    }

    static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
        return guarded(call, [&] { *result = result_of<Result>(call, state(buffer).evaluate()); });
    }

    static rf_status serialize(rf_call *call, const void *buffer) {
        return guarded(call, [&] { Writer{call}(state(buffer)); });
    }

    static rf_status deserialize(rf_call *call, void *buffer) {
        return counted(call, [&] { Reader{call}(state(buffer)); });
    }

    static bool agree(rf_call *call, const rf_rows *rows, const rf_value *a, const rf_value *b) {
        bool agrees = false;
        return guarded(call, [&] { agrees = make(call).agree(*rows, *a, *b); }) == RF_OK && agrees;
    }
};

} // namespace detail

// `arguments`, `returns` and `flags` are as in rf_function, whose other members may be set after.
template <class State>
rf_function aggregate(const char *name, const char *arguments, const char *returns,
                      unsigned flags = 0) {
    using Own = detail::Callbacks<State>;
    rf_function function{};
    function.name = name;
    function.arguments = arguments;
    function.returns = returns;
    function.flags = flags;
    function.buffer_size = Own::is_plain ? sizeof(State) : sizeof(State *);
    function.bind = Own::bind;
    function.initialize = Own::initialize;
    function.update = Own::update;
    function.merge = Own::merge;
    function.evaluate = Own::evaluate;
    if constexpr (!Own::is_plain) {
        function.serialize = Own::serialize;
        function.deserialize = Own::deserialize;
    }
    if constexpr (detail::allows<detail::Agree, State>)
        function.agree = Own::agree;
    return function;
}

} // namespace rf
#pragma GCC visibility pop

// The other forms of `new` and `delete` call these. They are weak, so that a plugin's several files
// may all include this header.
__attribute__((weak, noinline)) void *operator new(size_t size) {
    void *block = std::malloc(size ? size : 1);
    if (!block)
        throw std::bad_alloc();
    rf::detail::allocated += static_cast<ptrdiff_t>(malloc_usable_size(block) + sizeof(size_t));
    return block;
}

__attribute__((weak, noinline)) void operator delete(void *block) noexcept {
    if (block)
        rf::detail::allocated -= static_cast<ptrdiff_t>(malloc_usable_size(block) + sizeof(size_t));
    std::free(block);
}

__attribute__((weak)) void operator delete(void *block, size_t) noexcept { operator delete(block); }

#endif
