// SYCL's buffers, accessors and pointers. Device memory is in the host's process, so one address serves both.
#pragma once
#pragma GCC system_header

#include <algorithm>
#include <functional>
#include <sluice/device.hpp>
#include <sluice/range.hpp>

namespace sluice {
// A buffer's bytes, and the commands that the next one must wait for.
struct storage : std::enable_shared_from_this<storage> {
    void *start;
    std::size_t bytes;
    void *final_data = nullptr;
    bool writes_back = true, is_changed = false;
    event writer;
    events readers;

    storage(std::size_t bytes, unsigned bank) : start(allocate(bytes ? bytes : 1, 0, bank)), bytes(bytes) {
        if (!start) throw sycl::exception(sycl::errc::memory_allocation, "device memory has no room for a buffer");
    }
    ~storage() {
        await(true);
        if (final_data && writes_back && is_changed) __builtin_memcpy(final_data, start, bytes);
        release(start);
    }
    events before(bool writes) const {
        events all = writes ? readers : events();
        all.push_back(writer);
        return all;
    }
    void await(bool writes) const {
        for (const event &earlier : before(writes)) wait(earlier);
    }
    void record(const event &user, bool writes) {
        if (writes) writer = user, readers.clear(), is_changed = true;
        else readers.push_back(user);
    }
};

// What a command group has asked for.
struct requirements {
    std::vector<std::pair<std::shared_ptr<storage>, bool>> buffers;
};
} // namespace sluice

namespace sycl {
enum class access_mode { read, write, read_write, discard_write, discard_read_write };
enum class target { device, global_buffer = device, host_task, host_buffer };
namespace access {
using mode = access_mode;
using sycl::target;
enum class placeholder { false_t, true_t };
enum class decorated { no, yes, legacy };
enum class address_space { global_space, local_space, private_space, generic_space };
enum class fence_space { local_space, global_space, global_and_local };
} // namespace access

template <access_mode> struct mode_tag_t {};
inline constexpr mode_tag_t<access_mode::read> read_only;
inline constexpr mode_tag_t<access_mode::write> write_only;
inline constexpr mode_tag_t<access_mode::read_write> read_write;

template <class T, access::address_space = access::address_space::global_space, access::decorated = access::decorated::legacy>
class multi_ptr {
    T *pointer = nullptr;

public:
    multi_ptr() = default;
    multi_ptr(T *pointer) : pointer(pointer) {}
    template <class U, access::address_space S, access::decorated D> multi_ptr(multi_ptr<U, S, D> other) : pointer(other.get()) {}
    template <class Accessor, class = decltype(&Accessor::get_pointer)> multi_ptr(const Accessor &all) : pointer(all.get_pointer()) {}
    T *get() const { return pointer; }
    T *get_raw() const { return pointer; }
    operator T *() const { return pointer; }
    T *operator->() const { return pointer; }
    template <class N, sluice::if_sizes<N> = 0> multi_ptr operator+(N count) const { return pointer + count; }
    template <class N, sluice::if_sizes<N> = 0> multi_ptr operator-(N count) const { return pointer - count; }
    multi_ptr &operator+=(std::ptrdiff_t count) { return pointer += count, *this; }
    multi_ptr &operator++() { return *this += 1; }
    multi_ptr operator++(int) { return pointer++; }
};
template <class T, access::decorated D = access::decorated::legacy>
using global_ptr = multi_ptr<T, access::address_space::global_space, D>;

template <class T, access::decorated D = access::decorated::legacy>
using local_ptr = multi_ptr<T, access::address_space::local_space, D>;

class handler;
template <class T, int D> class buffer;
} // namespace sycl

namespace sluice {
template <int D, bool IsRanged> struct window {
    window(sycl::range<D>, sycl::id<D>) {}
};
template <int D> struct window<D, true> {
    sycl::range<D> shown;
    sycl::id<D> offset;
    window(sycl::range<D> shown, sycl::id<D> offset) : shown(shown), offset(offset) {}
};

// The elements of a buffer. With several dimensions, `view[i][j]` takes one at a time. Only a type that is ranged pays for
// an offset.
template <class T, int D, bool IsRanged = false, class Base = buffer_base> class view {
    Base base;
    sycl::range<D> sizes;
    [[no_unique_address]] window<D, IsRanged> part;

    template <int Left> struct row {
        T *first;
        std::size_t stride;
        decltype(auto) operator[](std::size_t index) const {
            if constexpr (Left == 1) return first[index];
            else return row<1>{first + index * stride, 1};
        }
    };
    T *first() const {
        if constexpr (IsRanged) return static_cast<T *>(base.start) + linear(part.offset, sizes);
        else return static_cast<T *>(base.start);
    }

public:
    using value_type = T;
    view(void *start, sycl::range<D> sizes) : view(start, sizes, sizes, {}) {}
    view(void *start, sycl::range<D> sizes, sycl::range<D> shown, sycl::id<D> offset) : base{start}, sizes(sizes), part(shown, offset) {
        for (int axis = 0; axis < D; axis++)
            if (shown[axis] > sizes[axis] || offset[axis] > sizes[axis] - shown[axis])
                throw sycl::exception(sycl::errc::invalid, "an accessor's range goes past its buffer");
    }
    T *contiguous() const {
        static_assert(D == 1 || !IsRanged, "a range of several dimensions is not contiguous; index its elements");
        return first();
    }
    T *begin() const { return contiguous(); }
    T *end() const { return begin() + size(); }
    std::size_t size() const { return get_range().size(); }
    std::size_t byte_size() const { return size() * sizeof(T); }
    sycl::range<D> get_range() const {
        if constexpr (IsRanged) return part.shown;
        else return sizes;
    }
    sycl::id<D> get_offset() const {
        if constexpr (IsRanged) return part.offset;
        else return {};
    }
    sycl::global_ptr<T> get_pointer() const { return static_cast<T *>(base.start); }
    template <sycl::access::decorated How> sycl::global_ptr<T, How> get_multi_ptr() const { return get_pointer(); }
    template <class Index> decltype(auto) operator[](const Index &index) const {
        if constexpr (std::is_same_v<Index, sycl::id<D>> || std::is_same_v<Index, sycl::item<D>>)
            return first()[linear(index, sizes)];
        else if constexpr (D == 1) return first()[static_cast<std::size_t>(index)];
        else return row<D - 1>{first() + index * sizes[1] * (D > 2 ? sizes[D - 1] : 1), sizes[D - 1]};
    }
    T &operator[](sycl::id<D> index) const { return first()[linear(index, sizes)]; }
};

template <class T, sycl::access_mode Mode> using element = std::conditional_t<Mode == sycl::access_mode::read, const T, T>;

// What may follow the buffer among an accessor's arguments, in any order.
template <class... Rest> constexpr sycl::access_mode mode_in =
    (std::is_same_v<Rest, sycl::mode_tag_t<sycl::access_mode::read>> || ...)    ? sycl::access_mode::read
    : (std::is_same_v<Rest, sycl::mode_tag_t<sycl::access_mode::write>> || ...) ? sycl::access_mode::write
                                                                                : sycl::access_mode::read_write;
template <int D, class... Rest> constexpr bool has_range = (std::is_same_v<Rest, sycl::range<D>> || ...);
template <class Wanted> Wanted find_in(Wanted absent) { return absent; }
template <class Wanted, class First, class... Rest> Wanted find_in(Wanted absent, const First &first, const Rest &...rest) {
    if constexpr (std::is_same_v<First, Wanted>) return first;
    else return find_in(absent, rest...);
}
struct ranged;
} // namespace sluice

namespace sycl {
template <class T, int D = 1, access_mode Mode = access_mode::read_write, target = target::device,
          access::placeholder = access::placeholder::false_t, class Properties = void>
class accessor : public sluice::view<sluice::element<T, Mode>, D, std::is_same_v<Properties, sluice::ranged>> {
    // A number, because a kernel's pointers lead into device memory.
    std::uintptr_t owner;

public:
    // With no handler, it is a placeholder.
    template <class... Rest, class = std::enable_if_t<!(std::is_base_of_v<sluice::requirements, Rest> || ...)>>
    accessor(buffer<T, D> &from, const Rest &...rest)
        : accessor::view(from.start(), from.get_range(), sluice::find_in(from.get_range(), rest...), sluice::find_in(id<D>(), rest...)),
          owner(std::uintptr_t(from.storage.get())) {
        static_assert(!sluice::has_range<D, Rest...> || std::is_same_v<Properties, sluice::ranged>,
                      "an accessor to a range has a type of its own; leave out its template arguments, or use `auto`");
    }
    template <class... Rest> accessor(buffer<T, D> &from, sluice::requirements &group, const Rest &...rest) : accessor(from, rest...) { join(group); }
    accessor(buffer<T, D> &from, sluice::requirements &group, mode_tag_t<Mode>, const property_list &) : accessor(from, group) {}
    accessor(buffer<T, D> &from, sluice::requirements &group, const property_list &) : accessor(from, group) {}
    void join(sluice::requirements &group) const {
        group.buffers.emplace_back(reinterpret_cast<sluice::storage *>(owner)->shared_from_this(), Mode != access_mode::read);
    }
};
template <class T, int D, class... Rest>
accessor(buffer<T, D> &, const Rest &...) -> accessor<T, D, sluice::mode_in<Rest...>, target::device, access::placeholder::false_t,
                                                      std::conditional_t<sluice::has_range<D, Rest...>, sluice::ranged, void>>;
template <class T, int D, class... Rest>
accessor(buffer<T, D> &, handler &, const Rest &...) -> accessor<T, D, sluice::mode_in<Rest...>, target::device, access::placeholder::false_t,
                                                                 std::conditional_t<sluice::has_range<D, Rest...>, sluice::ranged, void>>;

template <class T, int D = 1> struct local_accessor : sluice::view<T, D, false, sluice::local_base> {
    local_accessor(range<D> sizes, handler &, const property_list & = {})
        : local_accessor::view(reinterpret_cast<void *>(sizes.size() * sizeof(T)), sizes) {}
};

template <class T, int D = 1, access_mode Mode = access_mode::read_write>
class host_accessor : public sluice::view<sluice::element<T, Mode>, D, D == 1> {
    std::shared_ptr<sluice::storage> kept;

public:
    template <class... Rest> host_accessor(buffer<T, D> &from, const Rest &...rest)
        : host_accessor::view(from.start(), from.get_range(), sluice::find_in(from.get_range(), rest...), sluice::find_in(id<D>(), rest...)),
          kept(from.storage) {
        static_assert(D == 1 || !sluice::has_range<D, Rest...>, "the host can ask for a range of one dimension only");
        kept->await(Mode != access_mode::read);
        kept->is_changed |= Mode != access_mode::read;
    }
};
template <class T, int D, class... Rest> host_accessor(buffer<T, D> &, const Rest &...) -> host_accessor<T, D, sluice::mode_in<Rest...>>;

template <class T, int D = 1> class buffer {
    using plain = std::remove_const_t<T>;
    range<D> sizes;
    std::size_t first = 0;

public:
    using value_type = T;
    std::shared_ptr<sluice::storage> storage;

    buffer(const range<D> &sizes, const property_list &asked = {})
        : sizes(sizes), storage(std::make_shared<sluice::storage>(sizes.size() * sizeof(T), asked.bank)) {}
    buffer(buffer &whole, const id<D> &offset, const range<D> &sizes)
        : sizes(sizes), first(whole.first + sluice::linear(offset, whole.sizes) * sizeof(T)), storage(whole.storage) {
        bool is_inside = sizes[0] <= whole.sizes[0] && offset[0] <= whole.sizes[0] - sizes[0];
        for (int axis = 1; axis < D; axis++) is_inside &= !offset[axis] && sizes[axis] == whole.sizes[axis];
        if (!is_inside || first % 128) throw exception(errc::invalid, "a sub-buffer takes whole rows of its buffer, from a multiple of 128 bytes");
    }
    buffer(const plain *data, const range<D> &sizes, const property_list &asked = {}) : buffer(sizes, asked) {
        if (data) __builtin_memcpy(storage->start, data, storage->bytes);
    }
    buffer(plain *data, const range<D> &sizes, const property_list &asked = {}) : buffer((const plain *)data, sizes, asked) {
        storage->final_data = data;
    }
    template <class Container, class = decltype(std::declval<Container &>().data())>
    buffer(Container &all, const property_list &asked = {}) : buffer(all.data(), range<1>(all.size()), asked) {}
    template <class Iterator, class = typename std::iterator_traits<Iterator>::value_type>
    buffer(Iterator first, Iterator last, const property_list &asked = {}) : buffer(range<1>(std::distance(first, last)), asked) {
        std::copy(first, last, static_cast<plain *>(storage->start));
    }

    range<D> get_range() const { return sizes; }
    std::size_t size() const { return sizes.size(); }
    std::size_t byte_size() const { return size() * sizeof(T); }
    void *start() const { return static_cast<char *>(storage->start) + first; }
    void set_final_data(plain *data = nullptr) { storage->final_data = data; }
    void set_write_back(bool writes = true) { storage->writes_back = writes; }
    template <access_mode Mode = access_mode::read_write, target Target = target::device>
    accessor<T, D, Mode, Target> get_access(sluice::requirements &group) { return {*this, group}; }
    template <access_mode Mode = access_mode::read_write, target Target = target::device>
    accessor<T, D, Mode, Target, access::placeholder::false_t, sluice::ranged> get_access(sluice::requirements &group, range<D> shown, id<D> offset = {}) {
        return {*this, group, shown, offset};
    }
    template <access_mode Mode> host_accessor<T, D, Mode> get_access() { return {*this}; }
    template <class... Rest> auto get_host_access(Rest... rest) { return host_accessor(*this, rest...); }
};
template <class Container, class = decltype(std::declval<Container &>().data())>
buffer(Container &, const property_list & = {}) -> buffer<typename Container::value_type, 1>;
template <class T, int D> buffer(const T *, const range<D> &, const property_list & = {}) -> buffer<T, D>;
template <class T, int D> buffer(T *, const range<D> &, const property_list & = {}) -> buffer<T, D>;
template <class Iterator>
buffer(Iterator, Iterator, const property_list & = {}) -> buffer<typename std::iterator_traits<Iterator>::value_type, 1>;
} // namespace sycl
