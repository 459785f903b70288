#include "base/process/session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "base/cores.hpp"
#include "base/process/child.hpp"
#include "base/process/mpi_ranks.hpp"

namespace untwin {
namespace {

/// How this process was started, as its environment tells.
struct Launch {
    /// Whether it is to join other ranks through MPI.
    bool joins = false;
    /// The ranks that its launcher says it started; 0 where it does not say.
    std::size_t ranks = 0;
};

bool is_set(const char* variable) {
    return std::getenv(variable) != nullptr;
}

/// `srun -n4 --pty bash` gives its first task a terminal. What is typed there inherits the variables of a
/// step whose other tasks will never join it.
bool is_in_shell_of_step(bool has_pmi) {
    if (!is_set("SLURM_PTY_PORT") || number_in_environment("SLURM_PROCID") > 0) return false;
    if (!has_pmi) return true;
    // The tasks of a step that was started from such a shell inherit the port too, but have no terminal.
    const bool is_the_task = number_in_environment("SLURM_TASK_PID") == static_cast<std::size_t>(getpid());
    return !is_the_task && std::ifstream("/dev/tty").is_open();
}

/// Throws InputError where srun started several tasks with no means to reach each other.
Launch find_launch() {
    for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE"}) {
        if (const std::size_t ranks = number_in_environment(variable); ranks > 0) return {ranks > 1, ranks};
    }
    const bool has_pmi = is_set("PMIX_RANK") || is_set("PMI_SIZE") || is_set("PMI_PORT");
    const bool by_hydra = is_set("MPI_LOCALNRANKS");
    if (!by_hydra && is_in_shell_of_step(has_pmi)) return {};
    // A batch script has SLURM_NTASKS, but only a task that srun started has a step.
    for (const char* variable : {"PMI_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_NUM_TASKS"}) {
        const std::size_t ranks = number_in_environment(variable);
        if (ranks > 1 && !has_pmi)
            throw InputError("srun started several tasks that cannot reach each other; use srun --mpi=pmix");
        if (ranks > 0) return {ranks > 1, ranks};
    }
    return {has_pmi, 0};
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

}  // namespace

Session::Session() {
    if (is_child()) {
        attach_to_parent();
        return;
    }
    const Launch launch = find_launch();
    if (!launch.joins) return;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    joined_ = true;
    world_ = duplicate(MPI_COMM_WORLD);
    if (world_.size() >= launch.ranks) return;
    finish();
    throw InputError(fmt::format(
        "the launcher started {} processes that cannot reach each other, as it does not fit the MPI that "
        "untwin was built with; use that MPI's own mpirun, or srun --mpi=pmix",
        launch.ranks));
}

Session::~Session() {
    finish();
}

void Session::finish() {
    if (!joined_) return;
    joined_ = false;
    world_ = Comm();
    MPI_Finalize();
}

void Session::abort(int status) const {
    if (joined_) MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
}

std::uint64_t allotted_memory(const Comm& comm) {
    constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;
    const auto installed = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    std::uint64_t on_host = std::min(installed, control_group_limit());
    const std::uint64_t per_node = number_in_environment("SLURM_MEM_PER_NODE");
    const std::uint64_t for_cpus =
        number_in_environment("SLURM_MEM_PER_CPU") * number_in_environment("SLURM_CPUS_ON_NODE");
    for (const std::uint64_t granted : {per_node, for_cpus}) {
        if (granted > 0) on_host = std::min(on_host, granted * mebibyte);
    }
    return std::ranges::min(comm.gather_all(std::vector{on_host / comm.on_this_host().size()}));
}

}  // namespace untwin
