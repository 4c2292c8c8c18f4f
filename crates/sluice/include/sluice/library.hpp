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
// A memory attribute of an object. A negative number, or an empty text, is none.
void __sluice_attribute(const void *object, std::size_t bytes, const char *name, long number = -1, const char *text = "") noexcept
    asm("sluice.cxx.attribute");
// A property of the kernel that calls it.
void __sluice_property(const char *name, long number) noexcept asm("sluice.keep.property");
// Warns that something has no effect.
void __sluice_idle(const char *name, const char *reason) noexcept asm("sluice.keep.idle");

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
// Banks count from 1, and 0 leaves the choice to the runtime.
void *allocate(std::size_t bytes, std::size_t alignment = 0, unsigned bank = 0);
void release(void *allocation);
event launch(const std::type_info &key, const void *closure, const grid &items, const events &after);
event copy(void *to, const void *from, std::size_t bytes, const events &after);
event fill(void *to, const void *pattern, std::size_t period, std::size_t bytes, const events &after);
event marker(const events &after);
// Gives whether the command ended well.
bool wait(const event &);
// `which` counts from 0: submitted, started, ended.
std::uint64_t nanoseconds(const event &, unsigned which);
// Copies to or from the bytes at `offset` in a `device_global`. `unused` is its value if no kernel uses it.
event copy_state(std::uint64_t id, void *unused, std::size_t offset, void *host, std::size_t bytes, bool writes, const events &after);
// Gives whether there is simulated hardware, which it has then reset.
bool reset();

// The host's end of a pipe: a queue of any length, which is emptied or filled while the host waits or polls.
struct host_end;
host_end *open_end(const char *key, std::size_t item_bytes, bool is_written);
void put(host_end *, const void *item);
bool take(host_end *, void *item, bool blocks);

// Copies in device memory of the host's own, for one call of a component. Those that overlap are one.
class mirrors {
    struct copy {
        char *from, *end, *device;
        std::vector<char> before;
    };
    std::vector<copy> copies;

public:
    static constexpr std::size_t unknown = -1;
    struct range {
        const void *start;
        std::size_t bytes;
    };
    explicit mirrors(std::vector<range> ranges);
    mirrors(const mirrors &) = delete;
    // Writes back each byte that has changed.
    ~mirrors();
    void *find(const void *host) const;
};

[[noreturn]] void only_in_kernels(const char *what);

// The compiler knows the types below by their names. A tag gives each a shape of its own, or else a link would merge it
// with another type.
template <int Number> using tag = char[0][Number];
struct buffer_base {
    void *start;
    tag<1> unique;
};
// On the host it holds a number of bytes.
struct local_base {
    void *start;
    tag<2> unique;
};
struct state_key {
    std::uint64_t number;
    tag<3> unique;
};
template <std::size_t Bytes> struct state_padding {
    char unused[Bytes];
    tag<11> unique;
};
struct stream_id {
    unsigned depth;
    tag<4> unique;
};
#define SLUICE_WRAPPER(name, number)                                                                                   \
    template <class T> struct name {                                                                                   \
        T inner;                                                                                                       \
        tag<number> unique;                                                                                            \
    };
SLUICE_WRAPPER(as_conduit, 5) SLUICE_WRAPPER(as_register, 6) SLUICE_WRAPPER(as_stable, 7) SLUICE_WRAPPER(as_restrict, 8)
SLUICE_WRAPPER(as_plain, 9) SLUICE_WRAPPER(as_argument, 10)
#undef SLUICE_WRAPPER

// The bits of a port that carries the type.
template <class T, class = void> constexpr int port_bits = std::is_same_v<T, bool> ? 1 : 8 * sizeof(T);
template <class T> constexpr int port_bits<T, std::void_t<decltype(T::i_width), decltype(T::sign)>> = T::width;

template <class T> constexpr const char *spelled() { return __PRETTY_FUNCTION__; }
template <class Name, class Closure> struct key {};
template <auto Function> struct named_after {};

template <class Array> constexpr void names_array(const Array &array) {
    if (__sluice_device && !__builtin_is_constant_evaluated()) {
        if constexpr (std::is_pointer_v<Array> || std::is_array_v<Array>) __sluice_names_array(array);
        else if constexpr (!std::is_integral_v<Array>) __sluice_names_array(&array[0]);
    }
}

template <class Closure> constexpr bool is_plain = std::is_trivially_copy_constructible_v<Closure>;
#define SLUICE_NOT_PLAIN "a kernel can capture only what can be copied byte by byte; pass a container's data in a buffer"

struct no_properties {
    static void state() {}
};

// Each instance is a kernel. `Argument` makes what the closure is called with, if it takes anything.
template <class Name, class Closure, class Properties = no_properties, class... Argument>
__attribute__((used)) void entry(Closure *given) {
    if (__sluice_device) {
        // The compiler reads the type of this copy, and then drops it.
        Closure closure = *given;
        __sluice_entry(&typeid(key<Name, Closure>), __PRETTY_FUNCTION__, &closure);
        Properties::state();
        (*given)(Argument::current()...);
    }
}

template <class Name, class Properties = no_properties, class... Argument, class Closure>
event run(const Closure &closure, const grid &items = {}, const events &after = {}) {
    static_assert(is_plain<Closure>, SLUICE_NOT_PLAIN);
    (void)&entry<Name, Closure, Properties, Argument...>;
    return launch(typeid(key<Name, Closure>), &closure, items, after);
}
} // namespace sluice
