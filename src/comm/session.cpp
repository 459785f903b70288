#include "untwin/comm/session.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "untwin/comm/child.hpp"
#include "untwin/comm/mpi_handle.hpp"
#include "untwin/core/parallel.hpp"

namespace untwin {
namespace {

/// The number that an environment variable starts with, or 0.
std::size_t number_in(const char* variable) {
    const char* text = std::getenv(variable);
    return text == nullptr ? 0 : std::strtoul(text, nullptr, 10);
}

bool is_one_of_several_ranks() {
    if (const std::size_t ranks = number_in("OMPI_COMM_WORLD_SIZE"); ranks > 0) return ranks > 1;
    if (const std::size_t ranks = number_in("PMI_SIZE"); ranks > 0) return ranks > 1;
    // A batch script has SLURM_NTASKS, but only a task that srun started has a step.
    if (const std::size_t ranks = number_in("SLURM_STEP_NUM_TASKS"); ranks > 0) return ranks > 1;
    return std::getenv("PMIX_RANK") != nullptr;
}

/// The least memory limit of this process's control group and of those above it, in version 1 or 2.
std::uint64_t control_group_limit() {
    std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool version_1 = line.find(":memory:") != std::string::npos;
        if (!version_1 && !line.starts_with("0::")) continue;
        std::filesystem::path folder = version_1 ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
        for (const auto& name : std::filesystem::path(line.substr(line.find(":/") + 1))) {
            folder /= name.relative_path();
            std::ifstream file(folder / (version_1 ? "memory.limit_in_bytes" : "memory.max"));
            if (std::uint64_t limit = 0; file >> limit) least = std::min(least, limit);
        }
    }
    return least;
}

/// Open MPI spends 0.2 s looking for network hardware, which ranks on one host do not need. The user's own
/// choice of transport stands.
void prefer_shared_memory() {
    const std::size_t ranks = number_in("OMPI_COMM_WORLD_SIZE");
    if (ranks == 0 || ranks != number_in("OMPI_COMM_WORLD_LOCAL_SIZE")) return;
    if (std::getenv("OMPI_MCA_pml") != nullptr || std::getenv("OMPI_MCA_btl") != nullptr) return;
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self,vader", 0);
}

/// PMIx says goodbye to the launcher in several small writes, which Nagle's algorithm holds back for 40 ms.
/// Its socket is among the first descriptors, and those of other kinds refuse the option.
void send_without_delay() {
    constexpr int early_descriptors = 64;
    const int on = 1;
    for (int descriptor = STDERR_FILENO + 1; descriptor < early_descriptors; ++descriptor)
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace

Session::Session() {
    if (attach_to_parent() || !is_one_of_several_ranks()) return;
    prefer_shared_memory();
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    world_ = duplicate(MPI_COMM_WORLD);
    if (world_.size() == 1 && number_in("SLURM_STEP_NUM_TASKS") > 1) {
        throw InputError("srun started several tasks that cannot reach each other; use srun --mpi=pmix");
    }
}

Session::~Session() {
    if (world_.handle() == nullptr) return;
    world_ = Comm();
    send_without_delay();
    MPI_Finalize();
}

void Session::abort(int status) const {
    if (world_.handle() != nullptr) MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
}

std::size_t allotted_threads(const Comm& comm) {
    const auto mine = allowed_cores();
    const auto on_host = comm.on_this_host().gather_all(mine);
    double share = 0;
    for (const int core : mine) share += 1.0 / static_cast<double>(std::ranges::count(on_host, core));
    const auto cores = std::max<std::size_t>(1, static_cast<std::size_t>(std::floor(share + 1e-6)));
    for (const char* variable : {"OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"}) {
        if (const std::size_t asked = number_in(variable); asked > 0) return std::min(asked, cores);
    }
    return cores;
}

std::uint64_t allotted_memory(const Comm& comm) {
    constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;
    const auto installed = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    std::uint64_t on_host = std::min(installed, control_group_limit());
    const std::uint64_t per_node = number_in("SLURM_MEM_PER_NODE");
    const std::uint64_t for_cpus = number_in("SLURM_MEM_PER_CPU") * number_in("SLURM_CPUS_ON_NODE");
    for (const std::uint64_t granted : {per_node, for_cpus}) {
        if (granted > 0) on_host = std::min(on_host, granted * mebibyte);
    }
    return std::ranges::min(comm.gather_all(std::vector{on_host / comm.on_this_host().size()}));
}

}  // namespace untwin
