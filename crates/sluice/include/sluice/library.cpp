// The host's side of the SYCL and HLS headers, over OpenCL. It is compiled once and linked into each program.
#define __sluice_device false
#include <CL/cl.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <sluice/library.hpp>
#include <sstream>
#include <thread>

// The link defines these.
extern "C" const char sluice_image[], sluice_vendors[], sluice_engine[];

const std::error_category &sycl::sycl_category() noexcept {
    static const struct : std::error_category {
        const char *name() const noexcept override { return "sycl"; }
        std::string message(int) const override { return "SYCL error"; }
    } category{};
    return category;
}

namespace sluice {
struct command {
    cl_event handle = nullptr;
    ~command() {
        if (handle) clReleaseEvent(handle);
    }
};

struct host_end {
    mover move;
    std::size_t item_bytes;
    bool is_written;
    std::deque<char> bytes;
    char *items;
    unsigned *count;
};

namespace {
void check(cl_int status, const char *what, sycl::errc code = sycl::errc::runtime) {
    if (status != CL_SUCCESS) throw sycl::exception(code, std::string(what) + ": OpenCL error " + std::to_string(status));
}

// Where a parameter's value comes from, as the compiler wrote it in the parameter's type name.
struct parameter {
    std::string kind;
    std::uint64_t at = 0, bytes = 0;
};

struct kernel {
    cl_kernel handle;
    std::vector<parameter> parameters;
};

struct runtime {
    std::recursive_mutex mutex;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    bool is_loaded = false;
    std::map<std::string, kernel> kernels;
    std::map<const char *, std::size_t> allocations;
    std::map<std::uint64_t, void *> states;

    runtime() {
        setenv("OCL_ICD_VENDORS", sluice_vendors, 0);
        prefer_engine(sluice_engine);
        cl_platform_id platform;
        cl_int status;
        check(clGetPlatformIDs(1, &platform, nullptr), "no Sluice driver was found; run this under `sluice exec`");
        check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "no device was found");
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
        check(status, "cannot open the device");
        auto properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
        queue = clCreateCommandQueue(context, device, properties, &status);
        check(status, "cannot make a queue");
    }

    void load() {
        if (is_loaded) return;
        std::size_t bytes = std::strlen(sluice_image);
        auto image = reinterpret_cast<const unsigned char *>(sluice_image);
        cl_int status;
        cl_program program = clCreateProgramWithBinary(context, 1, &device, &bytes, &image, nullptr, &status);
        check(status, "cannot load the kernels; run this under `sluice exec`", sycl::errc::build);
        if (clBuildProgram(program, 1, &device, "", nullptr, nullptr) != CL_SUCCESS) {
            clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
            std::string log(bytes, 0);
            clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log.data(), nullptr);
            throw sycl::exception(sycl::errc::build, log);
        }
        cl_uint count;
        check(clCreateKernelsInProgram(program, 0, nullptr, &count), "cannot list the kernels");
        std::vector<cl_kernel> handles(count);
        check(clCreateKernelsInProgram(program, count, handles.data(), nullptr), "cannot list the kernels");
        for (cl_kernel handle : handles) describe(handle);
        is_loaded = true;
    }

    void describe(cl_kernel handle) {
        cl_uint count;
        check(clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr), "cannot read a kernel");
        std::string key;
        std::vector<parameter> parameters(count);
        for (cl_uint index = 0; index < count; index++) {
            std::size_t bytes;
            check(clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_TYPE_NAME, 0, nullptr, &bytes), "cannot read a kernel");
            std::string text(bytes, 0), initial;
            clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_TYPE_NAME, bytes, text.data(), nullptr);
            std::istringstream words(text.c_str());
            parameter &it = parameters[index];
            words >> it.kind;
            if (it.kind == "kernel") words >> key;
            else words >> it.at >> it.bytes >> initial;
            if (it.kind == "state" && !states.count(it.at)) {
                auto value = static_cast<char *>(states[it.at] = allocate(it.bytes));
                std::memset(value, 0, it.bytes);
                for (std::size_t at = 0; at < initial.size(); at += 2) *value++ = std::stoi(initial.substr(at, 2), 0, 16);
            }
        }
        kernels[key] = {handle, parameters};
    }

    // Null for a pointer into none, so that a kernel's access through it is reported.
    const char *allocation_of(const char *pointer) {
        auto next = allocations.upper_bound(pointer);
        if (next == allocations.begin()) return nullptr;
        --next;
        return pointer <= next->first + next->second ? next->first : nullptr;
    }
};

// Never destroyed, since destructors of the user's globals may still need it.
runtime &shared() {
    static runtime &only = *new runtime;
    return only;
}

std::vector<host_end *> &host_ends() {
    static auto &all = *new std::vector<host_end *>;
    return all;
}

template <class Call> event enqueue(const events &after, const char *what, Call call) {
    std::vector<cl_event> handles;
    for (const event &earlier : after)
        if (earlier) handles.push_back(earlier->handle);
    auto made = std::make_shared<command>();
    check(call(shared().queue, cl_uint(handles.size()), handles.empty() ? nullptr : handles.data(), &made->handle), what);
    clFlush(shared().queue);
    return made;
}

// Asking lets the kernels run a little.
cl_int status_of(const event &it) {
    cl_int status = CL_COMPLETE;
    if (it) clGetEventInfo(it->handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status;
}

} // namespace

// Moves what can be moved through each host pipe.
void serve_pipes() {
    std::lock_guard lock(shared().mutex);
    for (host_end *end : host_ends()) {
        if (end->is_written && end->bytes.empty()) continue;
        if (!end->items) {
            end->items = static_cast<char *>(allocate(burst_items * end->item_bytes));
            end->count = static_cast<unsigned *>(allocate(sizeof(unsigned)));
        }
        *end->count = end->is_written ? std::min<std::size_t>(burst_items, end->bytes.size() / end->item_bytes) : burst_items;
        if (end->is_written) std::copy_n(end->bytes.begin(), *end->count * end->item_bytes, end->items);
        event moved = end->move(end->items, end->count);
        check(clWaitForEvents(1, &moved->handle), "a kernel failed", sycl::errc::kernel);
        std::size_t bytes = *end->count * end->item_bytes;
        if (end->is_written) end->bytes.erase(end->bytes.begin(), end->bytes.begin() + bytes);
        else end->bytes.insert(end->bytes.end(), end->items, end->items + bytes);
    }
}

void prefer_engine(const char *name) { setenv("SLUICE_ON", name, 0); }

std::string device_name() {
    char name[256] = "";
    clGetDeviceInfo(shared().device, CL_DEVICE_NAME, sizeof name, name, nullptr);
    return name;
}

std::uint64_t device_number(unsigned query) {
    std::uint64_t number = 0;
    check(clGetDeviceInfo(shared().device, query, sizeof number, &number, nullptr), "cannot ask the device");
    return number;
}

void *allocate(std::size_t bytes, std::size_t alignment) {
    std::lock_guard lock(shared().mutex);
    auto start = static_cast<char *>(clSVMAlloc(shared().context, CL_MEM_READ_WRITE, bytes, alignment));
    if (start) shared().allocations[start] = bytes;
    return start;
}

void release(void *allocation) {
    std::lock_guard lock(shared().mutex);
    if (shared().allocations.erase(static_cast<char *>(allocation))) clSVMFree(shared().context, allocation);
}

event launch(const std::type_info &key, const void *closure, const grid &items, const events &after) {
    runtime &it = shared();
    std::lock_guard lock(it.mutex);
    it.load();
    auto found = it.kernels.find(key.name());
    if (found == it.kernels.end()) throw sycl::exception(sycl::errc::kernel, "this kernel's object was not linked by Sluice");
    auto &[handle, parameters] = found->second;
    for (cl_uint index = 0; index < parameters.size(); index++) {
        auto &[kind, at, bytes] = parameters[index];
        auto member = [&, at = at] { return static_cast<const char *>(closure) + at; };
        const char *pointer = nullptr;
        if (kind == "base" || kind == "offset") std::memcpy(&pointer, member(), sizeof pointer);
        const char *base = it.allocation_of(pointer);
        cl_int offset = base ? pointer - base : 0;
        check(kind == "value"    ? clSetKernelArg(handle, index, bytes, member())
              : kind == "base"   ? clSetKernelArgSVMPointer(handle, index, base)
              : kind == "state"  ? clSetKernelArgSVMPointer(handle, index, it.states[at])
              : kind == "offset" ? clSetKernelArg(handle, index, sizeof offset, &offset)
                                 : clSetKernelArg(handle, index, 1, ""),
              "cannot pass a kernel's argument", sycl::errc::kernel_argument);
    }
    if (std::count(items.global, items.global + items.dimensions, 0)) return marker(after);
    event launched = enqueue(after, "cannot launch a kernel", [&, handle = handle](auto queue, auto... rest) {
        if (!items.dimensions) return clEnqueueTask(queue, handle, rest...);
        auto local = items.local[0] ? items.local : nullptr;
        return clEnqueueNDRangeKernel(queue, handle, items.dimensions, nullptr, items.global, local, rest...);
    });
    // An argument would keep its allocation alive after the host has freed it.
    for (cl_uint index = 0; index < parameters.size(); index++)
        if (parameters[index].kind == "base") clSetKernelArgSVMPointer(handle, index, nullptr);
    return launched;
}

event copy(void *to, const void *from, std::size_t bytes, const events &after) {
    if (!bytes) return marker(after);
    return enqueue(after, "cannot copy", [&](auto queue, auto... rest) {
        return clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, bytes, rest...);
    });
}

event fill(void *to, const void *pattern, std::size_t period, std::size_t bytes, const events &after) {
    if (!bytes) return marker(after);
    return enqueue(after, "cannot fill", [&](auto queue, auto... rest) {
        return clEnqueueSVMMemFill(queue, to, pattern, period, bytes, rest...);
    });
}

event marker(const events &after) {
    // OpenCL's own marker waits for every earlier command where it is given none to wait for.
    static char from, to;
    return copy(&to, &from, 1, after);
}

bool wait(const event &it) {
    while (!host_ends().empty() && status_of(it) > CL_COMPLETE) serve_pipes();
    return !it || clWaitForEvents(1, &it->handle) == CL_SUCCESS;
}

std::uint64_t nanoseconds(const event &it, unsigned which) {
    cl_ulong time = 0;
    if (it && wait(it)) clGetEventProfilingInfo(it->handle, CL_PROFILING_COMMAND_SUBMIT + which, sizeof time, &time, nullptr);
    return time;
}

void *state(std::uint64_t id) {
    std::lock_guard lock(shared().mutex);
    shared().load();
    auto found = shared().states.find(id);
    return found == shared().states.end() ? nullptr : found->second;
}

host_end *open_end(mover move, std::size_t item_bytes, bool is_written) {
    return host_ends().emplace_back(new host_end{move, item_bytes, is_written, {}, nullptr, nullptr});
}

void put(host_end *end, const void *item) {
    std::lock_guard lock(shared().mutex);
    end->bytes.insert(end->bytes.end(), static_cast<const char *>(item), static_cast<const char *>(item) + end->item_bytes);
}

bool take(host_end *end, void *item, bool blocks) {
    for (bool may_serve = true;; may_serve = blocks, std::this_thread::yield()) {
        std::lock_guard lock(shared().mutex);
        if (!end->bytes.empty()) {
            std::copy_n(end->bytes.begin(), end->item_bytes, static_cast<char *>(item));
            end->bytes.erase(end->bytes.begin(), end->bytes.begin() + end->item_bytes);
            return true;
        }
        if (!may_serve) return false;
        serve_pipes();
    }
}

void only_in_kernels(const char *what) {
    throw sycl::exception(sycl::errc::invalid, std::string(what) + " can be used only in a kernel");
}
} // namespace sluice
