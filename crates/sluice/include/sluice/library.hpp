// What the SYCL and HLS headers share: the calls that the compiler knows, and those into the host's library.
#pragma once
#pragma GCC system_header

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <system_error>
#include <typeinfo>
#include <vector>

// Stored programs call these, so their meaning never changes. `__sluice_device` is true where kernels are compiled.
extern "C" {
void __sluice_entry(const std::type_info *key, const char *name, void *closure) noexcept;
bool __sluice_receive(const void *channel, int blocks, void *value) noexcept;
bool __sluice_send(const void *channel, int blocks, void *value) noexcept;
}
void __sluice_names_array(const volatile void *) noexcept;
std::size_t __sluice_global_id(unsigned) noexcept asm("_Z13get_global_idj");
std::size_t __sluice_local_id(unsigned) noexcept asm("_Z12get_local_idj");
std::size_t __sluice_group_id(unsigned) noexcept asm("_Z12get_group_idj");
std::size_t __sluice_global_size(unsigned) noexcept asm("_Z15get_global_sizej");
std::size_t __sluice_local_size(unsigned) noexcept asm("_Z14get_local_sizej");
void __sluice_barrier(unsigned) noexcept asm("_Z7barrierj");
void __sluice_fence(unsigned) noexcept asm("_Z9mem_fencej");

namespace sycl {
enum class errc { success, runtime, kernel, accessor, nd_range, event, kernel_argument, build, invalid,
                  memory_allocation, platform, profiling, feature_not_supported };
const std::error_category &sycl_category() noexcept;
inline std::error_code make_error_code(errc code) noexcept { return {int(code), sycl_category()}; }

class exception : public virtual std::exception {
    std::error_code code_;
    std::string message_;

public:
    exception(std::error_code code, std::string message = "") : code_(code), message_(std::move(message)) {}
    const std::error_code &code() const noexcept { return code_; }
    const std::error_category &category() const noexcept { return code_.category(); }
    const char *what() const noexcept override { return message_.c_str(); }
};
} // namespace sycl
template <> struct std::is_error_code_enum<sycl::errc> : std::true_type {};

namespace sluice {
struct command;
using event = std::shared_ptr<command>;
using events = std::vector<event>;

// With no dimensions, one work-item. A local size of 0 leaves the choice to the runtime.
struct grid {
    unsigned dimensions;
    std::size_t global[3], local[3];
};

void prefer_engine(const char *name);
std::string device_name();
std::uint64_t device_number(unsigned query);
void *allocate(std::size_t bytes, std::size_t alignment = 0);
void release(void *allocation);
event launch(const std::type_info &key, const void *closure, const grid &items, const events &after);
event copy(void *to, const void *from, std::size_t bytes, const events &after);
event fill(void *to, const void *pattern, std::size_t period, std::size_t bytes, const events &after);
event marker(const events &after);
// Gives whether the command ended well.
bool wait(const event &);
// `which` counts from 0: submitted, started, ended.
std::uint64_t nanoseconds(const event &, unsigned which);
// Null if no kernel shares this `device_global` with the host.
void *state(std::uint64_t id);

// The host's end of a pipe: a queue of any length, which a small kernel empties or fills while the host waits.
struct host_end;
using mover = event (*)(void *items, unsigned *count);
constexpr unsigned burst_items = 256;
host_end *open_end(mover, std::size_t item_bytes, bool is_written);
void put(host_end *, const void *item);
void serve_pipes();
bool take(host_end *, void *item, bool blocks);

[[noreturn]] void only_in_kernels(const char *what);

// The compiler knows these two by their names.
struct buffer_base {
    void *start;
};
struct state_id {
    std::uint64_t number;
};

template <class T> constexpr const char *spelled() { return __PRETTY_FUNCTION__; }
template <class Name, class Closure> struct key {};
template <auto Function> struct named_after {};

template <class Array> constexpr void names_array(const Array &array) {
    if (__sluice_device && !__builtin_is_constant_evaluated()) {
        if constexpr (std::is_pointer_v<Array> || std::is_array_v<Array>) __sluice_names_array(array);
        else if constexpr (!std::is_integral_v<Array>) __sluice_names_array(&array[0]);
    }
}

// Each instance is a kernel. `Argument` makes what the closure is called with, if it takes anything.
template <class Name, class Closure, class... Argument> __attribute__((used)) void entry(Closure *given) {
    if (__sluice_device) {
        // The compiler reads the type of this copy, and then drops it.
        Closure closure = *given;
        __sluice_entry(&typeid(key<Name, Closure>), __PRETTY_FUNCTION__, &closure);
        (*given)(Argument::current()...);
    }
}

template <class Name, class Closure, class... Argument>
event run(const Closure &closure, const grid &items = {}, const events &after = {}) {
    static_assert(__is_trivially_copyable(Closure) || std::is_trivially_copy_constructible_v<Closure>,
                  "a kernel can capture only what can be copied byte by byte; pass a container's data in a buffer");
    (void)&entry<Name, Closure, Argument...>;
    return launch(typeid(key<Name, Closure>), &closure, items, after);
}
} // namespace sluice
