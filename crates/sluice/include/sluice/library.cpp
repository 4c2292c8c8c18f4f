// The host's side of the SYCL and HLS headers, over OpenCL. It is compiled once and linked into each program.
#define __sluice_device false
#include <CL/cl.h>
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <sluice/library.hpp>
#include <sstream>
#include <thread>
#include <unistd.h>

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
    cl_mem pipe;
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

// A `device_global` that the host reaches: in global memory, or else in a kernel that copies words of it through pipes.
struct state {
    char *shared = nullptr;
    std::string kernel;
    std::size_t unit = 0;
    host_end *ends[2] = {};
};

// The launch of a kernel that only copies words of a `device_global`.
struct state_copy {
    std::uint64_t id;
    cl_int first, words;
};

struct runtime {
    std::recursive_mutex mutex;
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    bool is_loaded = false;
    // The latest launch of each kernel.
    std::map<cl_kernel, event> launched;
    std::map<std::string, kernel> kernels;
    std::map<const char *, std::size_t> allocations;
    std::map<std::uint64_t, state> states;

    runtime() {
        setenv("OCL_ICD_VENDORS", sluice_vendors, 0);
        prefer_engine(sluice_engine);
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
        program = clCreateProgramWithBinary(context, 1, &device, &bytes, &image, nullptr, &status);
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
            if (it.kind == "words") states[it.at] = {nullptr, key, it.bytes};
            if (it.kind == "state" && !states.count(it.at)) {
                char *value = states[it.at].shared = static_cast<char *>(allocate(it.bytes));
                std::memset(value, 0, it.bytes);
                for (std::size_t at = 0; at < initial.size(); at += 2) *value++ = std::stoi(initial.substr(at, 2), 0, 16);
            }
        }
        kernels[key] = {handle, parameters};
    }

    template <class... Values> auto extension(const char *name) {
        void *found = clGetExtensionFunctionAddressForPlatform(platform, name);
        if (!found) throw sycl::exception(sycl::errc::feature_not_supported, "this driver is older than the program");
        return reinterpret_cast<cl_int (*)(Values...)>(found);
    }

    // Null for a pointer into none, so that a kernel's access through it is reported.
    const char *allocation_of(const char *pointer) {
        auto next = allocations.upper_bound(pointer);
        if (next == allocations.begin()) return nullptr;
        --next;
        return pointer <= next->first + next->second ? next->first : nullptr;
    }
};

std::atomic<bool> has_launched;

// Never destroyed, since destructors of the user's globals may still need it.
runtime &shared() {
    static runtime &only = *new runtime;
    return only;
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

// `closure` is null for a launch that only copies.
event start(const std::string &key, const void *closure, const state_copy &copy, const grid &items, const events &after) {
    runtime &it = shared();
    std::lock_guard lock(it.mutex);
    it.load();
    auto found = it.kernels.find(key);
    if (found == it.kernels.end()) throw sycl::exception(sycl::errc::kernel, "this kernel's object was not linked by Sluice");
    auto &[handle, parameters] = found->second;
    for (cl_uint index = 0; index < parameters.size(); index++) {
        auto &[kind, at, bytes] = parameters[index];
        std::vector<char> member(kind == "value" ? bytes : sizeof(void *));
        bool is_member = kind == "value" || kind == "base" || kind == "offset" || kind == "local";
        if (closure && is_member) std::memcpy(member.data(), static_cast<const char *>(closure) + at, member.size());
        const char *pointer = nullptr;
        if (kind != "value") std::memcpy(&pointer, member.data(), sizeof pointer);
        const char *base = it.allocation_of(pointer);
        // An accessor has no offset, and may start inside an allocation.
        bool has_offset = index + 1 < parameters.size() && parameters[index + 1].kind == "offset";
        cl_int number = kind == "offset" ? (base ? pointer - base : 0) : at != copy.id ? 0 : kind == "first" ? copy.first : copy.words;
        check(kind == "value"    ? clSetKernelArg(handle, index, bytes, member.data())
              : kind == "base"   ? clSetKernelArgSVMPointer(handle, index, has_offset || !base ? base : pointer)
              : kind == "state"  ? clSetKernelArgSVMPointer(handle, index, it.states[at].shared)
              : kind == "local"  ? clSetKernelArg(handle, index, std::max<std::size_t>(1, std::size_t(pointer)), nullptr)
              : kind == "kernel" ? clSetKernelArg(handle, index, 1, "")
                                 : clSetKernelArg(handle, index, sizeof number, &number),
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
    has_launched = true;
    return it.launched[handle] = launched;
}

// Kernels run only when the host lets them, so a host that sleeps gives them a fixed number of turns first.
void before_sleeping() {
    if (!has_launched) return;
    std::lock_guard lock(shared().mutex);
    auto is_running = [](auto &latest) { return status_of(latest.second) > CL_COMPLETE; };
    for (int turn = 0; turn < 8 && std::any_of(shared().launched.begin(), shared().launched.end(), is_running); turn++) {}
}

// What a pointer of unknown size may reach: the readable memory round it, up to a limit.
std::pair<char *, char *> surroundings(char *pointer) {
    constexpr std::uintptr_t most_before = 4 << 10, most_after = 16 << 20;
    std::ifstream maps("/proc/self/maps");
    std::uintptr_t at = std::uintptr_t(pointer), low = 0, high = 0, from, to;
    for (std::string rest; maps >> std::hex >> from && maps.ignore() >> to && std::getline(maps, rest);) {
        // The kernel's own pages, whose names start with `[v`, cannot all be read.
        if (rest[1] != 'r' || rest.find("[v") != rest.npos) continue;
        if (from != high && high > at) break;
        if (from != high) low = from;
        high = to;
    }
    if (at < low || at >= high) return {pointer, pointer};
    return {pointer - std::min(at - low, most_before), pointer + std::min(high - at, most_after)};
}
} // namespace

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

void *allocate(std::size_t bytes, std::size_t alignment, unsigned bank) {
    std::lock_guard lock(shared().mutex);
    auto start = static_cast<char *>(clSVMAlloc(shared().context, CL_MEM_READ_WRITE | (bank & 7) << 16, bytes, alignment));
    if (start) shared().allocations[start] = bytes;
    return start;
}

void release(void *allocation) {
    std::lock_guard lock(shared().mutex);
    if (shared().allocations.erase(static_cast<char *>(allocation))) clSVMFree(shared().context, allocation);
}

event launch(const std::type_info &key, const void *closure, const grid &items, const events &after) {
    return start(key.name(), closure, {}, items, after);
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

bool wait(const event &it) { return !it || clWaitForEvents(1, &it->handle) == CL_SUCCESS; }

std::uint64_t nanoseconds(const event &it, unsigned which) {
    cl_ulong time = 0;
    if (it && wait(it)) clGetEventProfilingInfo(it->handle, CL_PROFILING_COMMAND_SUBMIT + which, sizeof time, &time, nullptr);
    return time;
}

event copy_state(std::uint64_t id, void *unused, std::size_t offset, void *host, std::size_t bytes, bool writes, const events &after) {
    std::unique_lock lock(shared().mutex);
    shared().load();
    state &it = shared().states[id];
    if (!it.unit || !bytes) {
        char *device = (it.shared ? it.shared : static_cast<char *>(unused)) + offset;
        return writes ? copy(device, host, bytes, after) : copy(host, device, bytes, after);
    }
    if (offset % it.unit || bytes % it.unit) throw sycl::exception(sycl::errc::invalid, "a copy splits an element of a device_global");
    host_end *&end = it.ends[writes];
    if (!end) end = open_end((std::to_string(id) + (writes ? " from_host" : " to_host")).c_str(), it.unit, writes);
    lock.unlock();
    // The words of two copies must not mix in the pipe.
    static std::mutex one_copy;
    std::lock_guard alone(one_copy);
    cl_int words = bytes / it.unit;
    for (std::size_t at = 0; writes && at < bytes; at += it.unit) put(end, static_cast<char *>(host) + at);
    event done = start(it.kernel, nullptr, {id, cl_int(offset / it.unit), writes ? words : -words}, {}, after);
    if (wait(done) && !writes)
        for (std::size_t at = 0; at < bytes; at += it.unit) take(end, static_cast<char *>(host) + at, true);
    return done;
}

bool reset() {
    std::lock_guard lock(shared().mutex);
    shared().load();
    return shared().extension<cl_program>("clResetProgramSLUICE")(shared().program) == CL_SUCCESS;
}

host_end *open_end(const char *key, std::size_t item_bytes, bool is_written) {
    runtime &it = shared();
    std::lock_guard lock(it.mutex);
    it.load();
    cl_int status;
    cl_mem pipe = clCreatePipe(it.context, is_written ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY, item_bytes, -1, nullptr, &status);
    check(status, "cannot make a pipe");
    status = it.extension<cl_program, const char *, cl_mem>("clConnectPipeSLUICE")(it.program, key, pipe);
    check(status, "the host uses an end of a pipe that a kernel has", sycl::errc::invalid);
    return new host_end{pipe};
}

void put(host_end *end, const void *item) {
    static auto write = shared().extension<cl_mem, const void *>("clWritePipeIntelFPGA");
    check(write(end->pipe, item), "cannot write a pipe");
}

bool take(host_end *end, void *item, bool blocks) {
    static auto read = shared().extension<cl_mem, void *>("clReadPipeIntelFPGA");
    while (read(end->pipe, item) != CL_SUCCESS) {
        if (!blocks) return false;
        std::this_thread::yield();
    }
    return true;
}

mirrors::mirrors(std::vector<range> ranges) {
    std::vector<std::pair<char *, char *>> spans;
    for (auto [start, bytes] : ranges) {
        auto from = static_cast<char *>(const_cast<void *>(start));
        if (from) spans.push_back(bytes == unknown ? surroundings(from) : std::pair(from, from + bytes));
    }
    std::sort(spans.begin(), spans.end());
    for (auto [from, end] : spans) {
        if (copies.empty() || from >= copies.back().end) copies.push_back({from, end});
        else copies.back().end = std::max(copies.back().end, end);
    }
    for (copy &it : copies) {
        // The copy is aligned as the original is.
        std::size_t lead = std::uintptr_t(it.from) % alignof(std::max_align_t);
        char *start = static_cast<char *>(allocate(lead + std::max<std::size_t>(1, it.end - it.from)));
        if (!start) throw sycl::exception(sycl::errc::memory_allocation, "device memory has no room for an argument");
        it.before.assign(it.from, it.end);
        std::copy(it.before.begin(), it.before.end(), it.device = start + lead);
    }
}

mirrors::~mirrors() {
    constexpr std::size_t block = 4096;
    for (copy &it : copies) {
        for (std::size_t first = 0; first < it.before.size(); first += block) {
            std::size_t end = std::min(first + block, it.before.size());
            if (!std::memcmp(&it.before[first], it.device + first, end - first)) continue;
            for (std::size_t at = first; at < end; at++)
                if (it.device[at] != it.before[at]) it.from[at] = it.device[at];
        }
        release(it.device - std::uintptr_t(it.from) % alignof(std::max_align_t));
    }
}

void *mirrors::find(const void *host) const {
    auto it = std::find_if(copies.rbegin(), copies.rend(), [&](const copy &each) { return each.from <= host; });
    return it == copies.rend() ? nullptr : it->device + (static_cast<const char *>(host) - it->from);
}

void only_in_kernels(const char *what) {
    throw sycl::exception(sycl::errc::invalid, std::string(what) + " can be used only in a kernel");
}
} // namespace sluice

// The link sends the program's own calls of these here.
extern "C" {
int __real_nanosleep(const timespec *, timespec *), __real_usleep(useconds_t);
unsigned __real_sleep(unsigned);
int __wrap_nanosleep(const timespec *time, timespec *left) { return sluice::before_sleeping(), __real_nanosleep(time, left); }
int __wrap_usleep(useconds_t time) { return sluice::before_sleeping(), __real_usleep(time); }
unsigned __wrap_sleep(unsigned time) { return sluice::before_sleeping(), __real_sleep(time); }
}
