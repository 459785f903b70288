#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "io/formats/matrix_writers.hpp"
#include "simulate/simulate.hpp"
#include "support/support.hpp"

namespace untwin::test {
namespace {

using Arguments = std::vector<std::string>;
using nlohmann::json;

class Size : public testing::Test {
protected:
    std::string save(const Capture& capture) const {
        write_cellranger_h5(scratch / "x.h5", capture, indices_of({0, capture.barcodes.size()}), {});
        return scratch / "x.h5";
    }

    static json ask(const std::string& command, const Arguments& arguments) {
        const Outcome outcome = run_untwin(concatenated(Arguments{command, "--threads=1"}, arguments));
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return json::parse(outcome.out);
    }

    void expect_within_twice_the_peak(Arguments arguments) const {
#ifdef __SANITIZE_ADDRESS__
        GTEST_SKIP() << "the sanitizer takes memory of its own";
#endif
        arguments.emplace_back("--replicates=2");
        const double estimate = ask("size", arguments)["memory_bytes"];
        const Outcome call =
            run_untwin(concatenated(Arguments{"call", "-o", scratch / "out", "--threads=1"}, arguments));
        ASSERT_EQ(call.status, 0) << call.err;
        const double peak =
            json::parse(read_file(scratch / "out/summary.json"))["ranks"][0]["peak_memory_bytes"];
        EXPECT_GE(estimate, peak);
        EXPECT_LE(estimate, 2 * peak);
    }

    Scratch scratch;
};

TEST_F(Size, CoversAPlainCaptureAndIsWhatInspectTells) {
    const std::string input = save(simulate_capture({.cells = 1000, .genes = 3000, .depth = 2000}).capture);
    EXPECT_EQ(ask("size", {input})["memory_bytes"], ask("inspect", {input})["memory_bytes"]);
    expect_within_twice_the_peak({input});
}

TEST_F(Size, CoversManyClustersOfManyGenes) {
    const Capture capture = simulate_capture({.cells = 600, .genes = 100'000, .depth = 500}).capture;
    std::string labels = "barcode\tcluster\n";
    for (std::size_t cell = 0; cell < 600; ++cell)
        labels += fmt::format("{}\t{}\n", capture.barcodes[cell], cell % 40);
    expect_within_twice_the_peak({save(capture), "--clusters", scratch.write("labels.tsv", labels)});
}

TEST_F(Size, CoversAMatrixMarketFileSortedByGene) {
    const Capture capture = simulate_capture({.cells = 1000, .genes = 10'000, .depth = 30'000}).capture;
    const SparseCells by_gene = transposed(capture.cells.unpacked());
    std::string matrix =
        fmt::format("%%MatrixMarket matrix coordinate integer general\n10000 1000 {}\n", by_gene.nonzeros());
    for (std::size_t gene = 0; gene < by_gene.size(); ++gene) {
        const CellView row = by_gene[gene];
        for (std::size_t at = 0; at < row.size(); ++at)
            matrix +=
                fmt::format("{} {} {}\n", gene + 1, row.genes[at] + 1, static_cast<int>(row.values[at]));
    }
    scratch.write("m/barcodes.tsv", fmt::format("{}\n", fmt::join(capture.barcodes, "\n")));
    scratch.write("m/features.tsv", fmt::format("{}\n", fmt::join(capture.gene_names, "\n")));
    expect_within_twice_the_peak({scratch.write("m/matrix.mtx", matrix), "--method=doubletdecon"});
}

TEST_F(Size, CountsOnlyTheCellsOfARawMatrix) {
    Capture capture = simulate_capture({.cells = 500, .genes = 600, .depth = 1200}).capture;
    const std::vector<GeneId> gene{7};
    const std::vector<float> count{2};
    SparseCells cells = capture.cells.unpacked();
    for (int droplet = 0; droplet < 300'000; ++droplet) {
        cells.push_back({gene, count});
        capture.barcodes.push_back(fmt::format("an_empty_droplet_{}", droplet));
    }
    capture.cells = cells;
    expect_within_twice_the_peak({save(capture), "--min-counts=100", "--samples=none"});
}

TEST_F(Size, AddsTheTimeOfEachCaptureInAMatrix) {
    Capture capture = simulate_capture({.cells = 5000, .genes = 300, .depth = 300}).capture;
    for (std::size_t cell = 0; cell < 5000; ++cell)
        capture.barcodes[cell] = fmt::format("{}-{}", capture.barcodes[cell].substr(0, 16), cell / 100 + 1);
    const std::string input = save(capture);
    const double as_one = ask("size", {input, "--samples=none"})["core_seconds"];
    EXPECT_GT(ask("size", {input})["core_seconds"], 5 * as_one);
}

}  // namespace
}  // namespace untwin::test
