#include <nlohmann/json.hpp>

#include "io/formats/matrix_writers.hpp"
#include "simulate/simulate.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

using Arguments = std::vector<std::string>;
using test::Tsv;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

Capture small_capture(std::uint64_t seed = 1) {
    return simulate_capture(
               {.cells = 500, .genes = 600, .types = 4, .depth = 1200, .transitional = 0.06, .seed = seed})
        .capture;
}

/// Genes by cells.
std::string as_text(const Capture& capture) {
    std::string text = "gene";
    for (const auto& barcode : capture.barcodes) text += '\t' + barcode;
    const SparseCells by_gene = transposed(capture.cells.unpacked());
    for (std::size_t gene = 0; gene < by_gene.size(); ++gene) {
        std::vector<int> counts(capture.barcodes.size());
        for (std::size_t at = 0; at < by_gene[gene].size(); ++at)
            counts[by_gene[gene].genes[at]] = static_cast<int>(by_gene[gene].values[at]);
        text += '\n' + capture.gene_names[gene];
        for (const int count : counts) text += '\t' + std::to_string(count);
    }
    return text + '\n';
}

class Call : public testing::Test {
protected:
    std::string save(const Capture& capture, const std::string& name = "cells.h5") const {
        write_cellranger_h5(scratch / name, capture, indices_of({0, capture.barcodes.size()}), {});
        return scratch / name;
    }

    test::Outcome try_call(const std::string& input, const std::string& output, Arguments more = {},
                           int ranks = 1) const {
        more.insert(more.begin(), {"call", input, "-o", scratch / output, "--sample-name", "cells"});
        return test::run_untwin(more, ranks);
    }

    /// Returns calls.tsv.
    Tsv call(const std::string& input, const std::string& output, const Arguments& more = {},
             int ranks = 1) const {
        const auto outcome = try_call(input, output, more, ranks);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return Tsv(scratch / (output + "/calls.tsv"));
    }

    nlohmann::json summary(const std::string& output) const {
        return nlohmann::json::parse(test::read_file(scratch / (output + "/summary.json")));
    }

    void expect_same_tables(const std::string& first, const std::string& second) const {
        for (const std::string& name : summary(first)["files"].get<Arguments>()) {
            if (!name.ends_with(".tsv")) continue;
            EXPECT_TRUE(test::read_file(scratch / first + "/" + name) ==
                        test::read_file(scratch / second + "/" + name))
                << name << " of " << second;
        }
    }

    /// Six cells of two clusters, one without marker counts, under names that the R package mishandles.
    std::string tiny_text() const {
        return scratch.write(
            "tiny.txt",
            "UID\ta-1\tb-1\tc-1\td-1\te-1\tf-1\ncolumn_clusters-flat\tone\tone\tone\teven\teven\teven\n"
            "g1\t5.5\t4.5\t0\t0.5\t0\t0.2\ng2\t0\t0.3\t0\t4.5\t5.2\t6.1\ng3\t1.1\t1.2\t0\t1.3\t0.9\t1\n");
    }

    test::Scratch scratch;
};

TEST_F(Call, WritesTheSameTablesOnAnyRanksAndThreadsAndSharesTheWorkEvenly) {
    const std::string input = save(small_capture());
    call(input, "alone", {"--threads", "1"});
    for (const auto& [ranks, threads] : {std::pair{1, 2}, {2, 1}, {3, 1}, {5, 1}}) {
        const std::string output = "on" + std::to_string(ranks);
        call(input, output, {"--threads", std::to_string(threads)}, ranks);
        expect_same_tables("alone", output);
        const auto figures = summary(output)["ranks"];
        ASSERT_EQ(figures.size(), ranks);
        for (const auto& rank : figures) {
            // The sizes of what the rank held: its cells, and its block of the cluster totals.
            EXPECT_NEAR(rank["cells"].get<double>(), 500.0 / ranks, 1);
            EXPECT_NEAR(rank["genes"].get<double>(), 600.0 / ranks, 1);
        }
    }
}

TEST_F(Call, EndsAllRanksWhenOneAloneRunsOutOfMemoryBetweenCollectives) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer takes memory of its own";
#endif
    // The totals of 120 clusters of 100,000 genes take 380 MB, which only the second rank lacks.
    const Capture capture = simulate_capture({.cells = 240, .genes = 100'000, .depth = 300}).capture;
    std::string labels;
    for (std::size_t cell = 0; cell < 240; ++cell)
        labels += capture.barcodes[cell] + '\t' + std::to_string(cell / 2) + '\n';
    const auto outcome = test::run_shell(
        "timeout 200 " + test::launcher(2) +
            R"( sh -c '[ "$OMPI_COMM_WORLD_RANK" = 0 ] || ulimit -d 300000; exec "$@"' sh "$untwin" "$@")",
        {"call", save(capture), "--clusters", scratch.write("labels.tsv", labels), "-o", scratch / "out",
         "--threads=1", "-v"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("  checking"), HasSubstr("untwin: error: out of memory")));
    EXPECT_FALSE(std::filesystem::exists(scratch / "out/summary.json"));
}

TEST_F(Call, WritesEveryRowOfALongTableInOrderOnSeveralRanks) {
    const Capture capture =
        simulate_capture({.cells = 17000, .genes = 300, .types = 3, .depth = 150}).capture;
    const std::string input = save(capture);
    const Arguments quick{"--method", "doubletdecon", "--replicates", "2"};
    EXPECT_EQ(call(input, "three", quick, 3).column("barcode"), capture.barcodes);
    EXPECT_EQ(Tsv(scratch / "three/deconvolution.tsv").column("barcode"), capture.barcodes);
    call(input, "alone", concatenated(quick, Arguments{"--no-report"}));
    expect_same_tables("alone", "three");
}

TEST_F(Call, RunsOnMoreRanksThanCellsOrGenesAndGivesAnEmptyCellNA) {
    const Tsv calls = call(tiny_text(), "alone", {"--medoids"});
    EXPECT_THAT(calls.column("barcode"), testing::ElementsAre("a-1", "b-1", "c-1", "d-1", "e-1", "f-1"));
    EXPECT_THAT(calls.column("predicted_doublet"),
                testing::ElementsAre("FALSE", "FALSE", "NA", "FALSE", "FALSE", "FALSE"));
    EXPECT_THAT(calls.column("note")[2], HasSubstr("no marker counts"));
    call(tiny_text(), "many", {"--medoids"}, 7);
    expect_same_tables("alone", "many");
}

TEST_F(Call, CallsEachCaptureOfAMatrixAsItWouldAlone) {
    const Capture first = small_capture(1);
    const Capture second = small_capture(2);
    Capture both = first;
    SparseCells cells = first.cells.unpacked();
    CellScratch room;
    for (std::size_t cell = 0; cell < 510; ++cell) {
        cells.push_back(second.cells.view(cell % 500, room));
        both.barcodes.push_back(second.barcodes[cell % 500]);
        both.barcodes.back().back() = cell < 500 ? '2' : '3';
    }
    both.cells = cells;
    const Tsv together = call(save(both, "both.h5"), "both", {"--no-report"}, 2);
    const Tsv alone = call(save(second), "alone", {"--no-report"});
    for (std::size_t cell = 0; cell < 500; ++cell) {
        ASSERT_EQ(together.rows[500 + cell][1], "2");
        ASSERT_TRUE(std::equal(alone.rows[cell].begin() + 2, alone.rows[cell].end(),
                               together.rows[500 + cell].begin() + 2));
    }
    EXPECT_EQ(together.column("predicted_doublet").back(), "NA");
    EXPECT_THAT(together.column("note").back(), HasSubstr("fewer than"));
}

TEST_F(Call, RefusesEmptyDropletsUnlessMinCountsLeavesThemOut) {
    Capture capture = small_capture();
    const Tsv filtered = call(save(capture), "filtered", {"--no-report"});
    SparseCells cells = capture.cells.unpacked();
    for (int droplet = 0; droplet < 900; ++droplet) {
        cells.push_back({std::vector<GeneId>{7}, std::vector<float>{2}});
        capture.barcodes.push_back("empty" + std::to_string(droplet));
    }
    capture.cells = cells;
    const std::string raw = save(capture, "raw.h5");
    const auto refused = try_call(raw, "raw");
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, AllOf(HasSubstr("raw.h5"), HasSubstr("--min-counts")));
    EXPECT_FALSE(std::filesystem::exists(scratch / "raw"));
    const Tsv cut = call(raw, "raw", {"--min-counts", "20"});
    EXPECT_TRUE(std::equal(filtered.rows.begin(), filtered.rows.end(), cut.rows.begin()));
    EXPECT_EQ(cut.column("predicted_doublet").back(), "NA");
}

TEST_F(Call, RescuesOnAllGenesAlikeFromTheInputAndFromAFullMatrixOfEitherKind) {
    const Capture capture = small_capture();
    const std::string input = save(capture);
    const auto with = [](Arguments more) {
        more.insert(more.end(), {"--method", "doubletdecon", "--no-report", "--min-unique", "4"});
        return more;
    };
    const Tsv calls = call(input, "own", with({"--rescue-genes", "all"}));
    EXPECT_THAT(calls.column("rescued"), testing::Contains("TRUE"));
    call(input, "h5", with({"--full", input}), 2);
    expect_same_tables("own", "h5");
    for (const int ranks : {1, 3}) {
        call(input, "text", with({"--full", scratch.write("full.txt", as_text(capture)), "--force"}), ranks);
        expect_same_tables("own", "text");
    }
    const Tsv unrescued = call(input, "none", with({"--no-rescue"}));
    EXPECT_EQ(unrescued.column("decon_votes"), calls.column("decon_removed"));
}

TEST_F(Call, RepeatsItselfFromItsOwnClustersMarkersAndRho) {
    const std::string input = save(small_capture());
    const Tsv first = call(input, "first", {"--method", "doubletdecon"});
    const std::string rho = summary("first")["samples"][0]["doubletdecon"]["rho"].dump();
    const Tsv second = call(input, "second",
                            {"--method", "doubletdecon", "--clusters", scratch / "first/calls.tsv",
                             "--markers", scratch / "first/markers.tsv", "--rho", rho});
    EXPECT_EQ(first.rows, second.rows);
}

TEST_F(Call, DropsTheMarkersOfAClusterEnrichedInCellCycleGenes) {
    const std::string input = save(small_capture());
    call(input, "all", {"--method", "doubletdecon", "--no-report"});
    std::string list;
    for (const auto& row : Tsv(scratch / "all/markers.tsv").rows) list += row[0] == "4" ? row[1] + '\n' : "";
    ASSERT_NE(list, "");
    call(input, "cut",
         {"--method", "doubletdecon", "--no-report", "--cell-cycle-genes", scratch.write("cycle.txt", list)});
    EXPECT_THAT(Tsv(scratch / "cut/markers.tsv").column("cluster"),
                AllOf(Each(testing::Ne("4")), testing::Not(testing::IsEmpty())));
}

TEST_F(Call, TakesOptionsFromAConfigFileAndLetsFlagsOverrideThem) {
    const std::string config = scratch.write(
        "run.conf", "\xEF\xBB\xBF# A preset.\rReplicates = 3\r\nseed = 5\nonly50 = \"true\"  # 50/50");
    call(tiny_text(), "out", {"--config", config, "--seed", "9"});
    const auto settings = summary("out")["settings"];
    EXPECT_EQ(settings["replicates"], 3);
    EXPECT_EQ(settings["seed"], 9);
    EXPECT_EQ(settings["only50"], true);
    EXPECT_THAT(try_call(tiny_text(), "bad", {"--config", scratch.write("bad.conf", "replicas = 3\n")}).err,
                AllOf(HasSubstr("bad.conf"), HasSubstr("replicas")));
}

TEST_F(Call, ReplacesResultsOnlyWithForceAndNeverAnInput) {
    call(tiny_text(), "out");
    const std::string own = scratch.write("out/notes.txt", "mine");
    EXPECT_THAT(try_call(tiny_text(), "out").err, HasSubstr("--force"));
    EXPECT_THAT(try_call(tiny_text(), "out", {"--force", "--clusters", scratch / "out/calls.tsv"}).err,
                HasSubstr("is an input"));
    EXPECT_TRUE(std::filesystem::exists(scratch / "out/report.html"));
    call(tiny_text(), "out", {"--force", "--no-report"});
    EXPECT_FALSE(std::filesystem::exists(scratch / "out/report.html"));
    EXPECT_EQ(test::read_file(own), "mine");
}

TEST_F(Call, EndsAllRanksWithOneMessageThatNamesTheRemedy) {
    const std::vector<std::pair<Arguments, std::string>> cases{
        {{"--rho", "-5"}, "or auto"},
        {{"--method", "scored"}, "raw counts are needed"},
        {{"--clusters", "absent.tsv"}, "neither a file nor a column"},
        {{"--min-votes", "21"}, "lower it"},
        {{"--replicates", "-1"}, "whole number"},
        {{"--write", "loom"}, "h5ad"}};
    for (const auto& [arguments, remedy] : cases) {
        const auto outcome = try_call(tiny_text(), "out", arguments,
                                      remedy == "or auto" || remedy.starts_with("neither") ? 3 : 1);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.err, HasSubstr(remedy));
        EXPECT_EQ(outcome.err.find("untwin: error"), outcome.err.rfind("untwin: error"));
        EXPECT_FALSE(std::filesystem::exists(scratch / "out"));
    }
}

TEST(Help, ManPageAndCompletionListTheSameOptionsWithTheirDefaults) {
    EXPECT_THAT(test::run_untwin({"call", "--help"}).out,
                AllOf(HasSubstr("DoubletDecon:"), HasSubstr("--replicates N (=20)")));
    EXPECT_THAT(test::run_untwin({"--man-page"}).out, HasSubstr("\\-\\-replicates\\fR \\&N (=20)"));
    EXPECT_THAT(test::run_untwin({"--bash-completion"}).out, HasSubstr(" --replicates "));
    EXPECT_THAT(test::run_untwin({"--version"}).out, testing::StartsWith("untwin "));
    EXPECT_EQ(test::run_untwin({"cal"}).status, 2);
}

}  // namespace
}  // namespace untwin
