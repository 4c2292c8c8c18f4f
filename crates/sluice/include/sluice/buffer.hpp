// SYCL's buffers, accessors and pointers. Device memory is in the host's process, so one address serves both.
#pragma once
#pragma GCC system_header

#include <algorithm>
#include <functional>
#include <sluice/device.hpp>
#include <sluice/range.hpp>

namespace sluice {
// A buffer's bytes, and the commands that the next one must wait for.
struct storage {
    void *start;
    std::size_t bytes;
    void *final_data = nullptr;
    bool writes_back = true, is_changed = false;
    event writer;
    events readers;

    explicit storage(std::size_t bytes) : start(allocate(bytes ? bytes : 1)), bytes(bytes) {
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

class handler;
template <class T, int D> class buffer;
} // namespace sycl

namespace sluice {
// The elements of a buffer. With several dimensions, `view[i][j]` takes one at a time.
template <class T, int D> class view {
    buffer_base base;
    sycl::range<D> sizes;

    template <int Left> struct row {
        T *first;
        std::size_t stride;
        decltype(auto) operator[](std::size_t index) const {
            if constexpr (Left == 1) return first[index];
            else return row<1>{first + index * stride, 1};
        }
    };

public:
    using value_type = T;
    view(void *start, sycl::range<D> sizes) : base{start}, sizes(sizes) {}
    T *begin() const { return static_cast<T *>(base.start); }
    T *end() const { return begin() + size(); }
    std::size_t size() const { return sizes.size(); }
    std::size_t byte_size() const { return size() * sizeof(T); }
    sycl::range<D> get_range() const { return sizes; }
    sycl::global_ptr<T> get_pointer() const { return begin(); }
    template <sycl::access::decorated How> sycl::global_ptr<T, How> get_multi_ptr() const { return begin(); }
    template <class Index> decltype(auto) operator[](const Index &index) const {
        if constexpr (std::is_same_v<Index, sycl::id<D>> || std::is_same_v<Index, sycl::item<D>>)
            return begin()[linear(index, sizes)];
        else if constexpr (D == 1) return begin()[static_cast<std::size_t>(index)];
        else return row<D - 1>{begin() + index * sizes[1] * (D > 2 ? sizes[D - 1] : 1), sizes[D - 1]};
    }
    T &operator[](sycl::id<D> index) const { return begin()[linear(index, sizes)]; }
};

template <class T, sycl::access_mode Mode> using element = std::conditional_t<Mode == sycl::access_mode::read, const T, T>;
} // namespace sluice

namespace sycl {
template <class T, int D = 1, access_mode Mode = access_mode::read_write, target = target::device,
          access::placeholder = access::placeholder::false_t, class Properties = void>
struct accessor : sluice::view<sluice::element<T, Mode>, D> {
    accessor(buffer<T, D> &from, sluice::requirements &group, const property_list & = {})
        : accessor::view(from.storage->start, from.get_range()) {
        group.buffers.emplace_back(from.storage, Mode != access_mode::read);
    }
    accessor(buffer<T, D> &from, sluice::requirements &group, mode_tag_t<Mode>, const property_list & = {})
        : accessor(from, group) {}
};
template <class T, int D, class... Rest> accessor(buffer<T, D> &, handler &, Rest...) -> accessor<T, D>;
template <class T, int D, access_mode Mode, class... Rest>
accessor(buffer<T, D> &, handler &, mode_tag_t<Mode>, Rest...) -> accessor<T, D, Mode>;

template <class T, int D = 1, access_mode Mode = access_mode::read_write>
class host_accessor : public sluice::view<sluice::element<T, Mode>, D> {
    std::shared_ptr<sluice::storage> kept;

public:
    host_accessor(buffer<T, D> &from, const property_list & = {})
        : host_accessor::view(from.storage->start, from.get_range()), kept(from.storage) {
        kept->await(Mode != access_mode::read);
        kept->is_changed |= Mode != access_mode::read;
    }
    host_accessor(buffer<T, D> &from, mode_tag_t<Mode>, const property_list & = {}) : host_accessor(from) {}
};
template <class T, int D, class... Rest> host_accessor(buffer<T, D> &, Rest...) -> host_accessor<T, D>;
template <class T, int D, access_mode Mode, class... Rest>
host_accessor(buffer<T, D> &, mode_tag_t<Mode>, Rest...) -> host_accessor<T, D, Mode>;

template <class T, int D = 1> class buffer {
    using plain = std::remove_const_t<T>;
    range<D> sizes;

public:
    using value_type = T;
    std::shared_ptr<sluice::storage> storage;

    buffer(const range<D> &sizes, const property_list & = {})
        : sizes(sizes), storage(std::make_shared<sluice::storage>(sizes.size() * sizeof(T))) {}
    buffer(const plain *data, const range<D> &sizes, const property_list & = {}) : buffer(sizes) {
        if (data) __builtin_memcpy(storage->start, data, storage->bytes);
    }
    buffer(plain *data, const range<D> &sizes, const property_list & = {}) : buffer((const plain *)data, sizes) {
        storage->final_data = data;
    }
    template <class Container, class = decltype(std::declval<Container &>().data())>
    buffer(Container &all, const property_list & = {}) : buffer(all.data(), range<1>(all.size())) {}
    template <class Iterator, class = typename std::iterator_traits<Iterator>::value_type>
    buffer(Iterator first, Iterator last, const property_list & = {}) : buffer(range<1>(std::distance(first, last))) {
        std::copy(first, last, static_cast<plain *>(storage->start));
    }

    range<D> get_range() const { return sizes; }
    std::size_t size() const { return sizes.size(); }
    std::size_t byte_size() const { return storage->bytes; }
    void set_final_data(plain *data = nullptr) { storage->final_data = data; }
    void set_write_back(bool writes = true) { storage->writes_back = writes; }
    template <access_mode Mode = access_mode::read_write, target Target = target::device>
    accessor<T, D, Mode, Target> get_access(sluice::requirements &group) { return {*this, group}; }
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
