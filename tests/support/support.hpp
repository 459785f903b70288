#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "base/ranks/comm.hpp"
#include "numeric/cells/shard.hpp"
#include "numeric/cells/sparse_cells.hpp"
#include "numeric/cells/table.hpp"

/// Skips a test that reads ../shared where that is absent; in CI its absence is a failure.
#define REQUIRE_SHARED()                                                 \
    if (!std::filesystem::exists(::untwin::test::shared("README.md"))) { \
        ASSERT_EQ(std::getenv("CI"), nullptr) << "CI needs ../shared";   \
        GTEST_SKIP() << "../shared is absent";                           \
    }

namespace untwin::test {

/// All ranks of this test program: three when a suite named *OnRanks runs under mpirun, else one.
const Comm& world();

std::filesystem::path project(const std::string& relative);
std::filesystem::path shared(const std::string& relative);

/// A folder of this process's own that goes with the object.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    std::string operator/(const std::string& name) const { return path_ / name; }
    /// Returns the file's path.
    std::string write(const std::string& name, std::string_view text) const;

private:
    std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

/// A plain tab-separated table with a header, read without the product's help.
struct Tsv {
    explicit Tsv(const std::filesystem::path& path);
    [[nodiscard]] std::vector<std::string> column(const std::string& name) const;

    std::vector<std::string> header;
    std::vector<std::vector<std::string>> rows;
};

struct Outcome {
    int status = 0;
    std::string out;
    std::string err;
};

/// Runs the built program, under mpirun if there are several ranks.
Outcome run_untwin(const std::vector<std::string>& arguments, int ranks = 1);

/// Runs a line of `sh`, in which "$untwin" is the built program and "$@" are the `arguments`.
Outcome run_shell(const std::string& line, const std::vector<std::string>& arguments = {});

/// The start of such a line for a run on several ranks.
std::string launcher(int ranks);

/// Counts from 1 to 9 in about `density` of the places.
Table<float> random_counts(Rng& rng, std::size_t cells, std::size_t genes, double density);
SparseCells to_sparse(const Table<float>& cells_by_genes);
/// This rank's even share of `all`.
Shard share_out(const PackedCells& all, const Comm& comm = world());

/// Runs `check` with each set of vector instructions that this processor has, the portable one included.
void for_each_instruction_set(const std::function<void()>& check);

/// The message of the InputError that `action` throws, or a text that says it threw none.
std::string input_error_of(const std::function<void()>& action);

}  // namespace untwin::test
