#include "support/support.hpp"

#include <hwy/targets.h>
#include <sys/wait.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace untwin::test {
namespace {

std::string shell_word(const std::string& text) {
    std::string word = " '";
    for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
    return word + "'";
}

}  // namespace

std::filesystem::path project(const std::string& relative) {
    return std::filesystem::path(UNTWIN_SOURCE_DIR) / relative;
}

std::filesystem::path shared(const std::string& relative) {
    return project("../shared") / relative;
}

Scratch::Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "untwin-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
    path_ = pattern;
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << text;
    return path_ / name;
}

std::string read_file(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path.string());
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

Tsv::Tsv(const std::filesystem::path& path) {
    std::istringstream lines(read_file(path));
    for (std::string line; std::getline(lines, line);) {
        auto& row = header.empty() ? header : rows.emplace_back();
        std::istringstream fields(line + '\t');
        for (std::string field; std::getline(fields, field, '\t');) row.push_back(field);
    }
}

std::vector<std::string> Tsv::column(const std::string& name) const {
    const std::size_t index = std::ranges::find(header, name) - header.begin();
    if (index == header.size()) throw std::runtime_error("no column " + name);
    std::vector<std::string> values;
    values.reserve(rows.size());
    for (const auto& row : rows) values.push_back(row.at(index));
    return values;
}

Outcome run_shell(const std::string& line, const std::vector<std::string>& arguments) {
    const Scratch scratch;
    std::string command = "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; set --";
    for (const auto& argument : arguments) command += shell_word(argument);
    command += "; export untwin=" + shell_word(UNTWIN_PROGRAM).substr(1) + "; {\n" + line +
               "\n} </dev/null >" + shell_word(scratch / "out") + " 2>" + shell_word(scratch / "err");
    const int status = std::system(command.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(scratch / "out"),
            read_file(scratch / "err")};
}

std::string launcher(int ranks) {
    return shell_word(UNTWIN_MPIEXEC) + " --oversubscribe --bind-to none -n " + std::to_string(ranks);
}

Outcome run_untwin(const std::vector<std::string>& arguments, int ranks) {
    return run_shell((ranks > 1 ? launcher(ranks) : "") + R"( "$untwin" "$@")", arguments);
}

Table<float> random_counts(Rng& rng, std::size_t cells, std::size_t genes, double density) {
    Table<float> counts(cells, genes);
    for (float& count : counts.values()) {
        if (rng.uniform() < density) count = static_cast<float>(1 + rng.below(9));
    }
    return counts;
}

SparseCells to_sparse(const Table<float>& cells_by_genes) {
    SparseCells cells;
    cells.gene_count = cells_by_genes.columns();
    for (std::size_t cell = 0; cell < cells_by_genes.rows(); ++cell) {
        for (GeneId gene = 0; gene < cells.gene_count; ++gene) {
            if (cells_by_genes(cell, gene) == 0) continue;
            cells.genes.push_back(gene);
            cells.values.push_back(cells_by_genes(cell, gene));
        }
        cells.offsets.push_back(cells.genes.size());
    }
    return cells;
}

Shard share_out(const PackedCells& all, const Comm& comm) {
    return {comm, select_cells(all, indices_of(comm.share(all.size())))};
}

void for_each_instruction_set(const std::function<void()>& check) {
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        SCOPED_TRACE(hwy::TargetName(target));
        hwy::SetSupportedTargetsForTest(target);
        check();
    }
    hwy::SetSupportedTargetsForTest(0);
}

std::string input_error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "(no InputError)";
}

}  // namespace untwin::test
