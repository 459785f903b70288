#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <future>
#include <nlohmann/json.hpp>

#include "io/capture.hpp"
#include "run/folder/file_lock.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using test::read_file;
using test::run_untwin;
using test::Tsv;
using testing::ElementsAre;
using testing::HasSubstr;

class Cohort : public testing::Test {
protected:
    Cohort() {
        simulate("small.h5", 200, 1);
        simulate("large.h5", 400, 2);
        write_sheet("sample,path\nA,small.h5\nB,large.h5\n");
    }

    void simulate(const std::string& name, int cells, int seed) const {
        const auto made =
            run_untwin({"simulate", "-o", scratch / name, "--force", "--genes=800", "--depth=600",
                        "--types=4", fmt::format("--cells={}", cells), fmt::format("--seed={}", seed)});
        ASSERT_EQ(made.status, 0) << made.err;
    }

    void write_sheet(std::string_view text) const { scratch.write("sheet.csv", text); }

    /// Returns standard error.
    std::string run(int status, std::vector<std::string> flags = {}, int ranks = 1) const {
        flags.insert(flags.begin(), {"cohort", scratch / "sheet.csv", "-o", scratch / "out", "--threads=1",
                                     "--replicates=2"});
        const auto outcome = run_untwin(flags, ranks);
        EXPECT_EQ(outcome.status, status) << outcome.err;
        return outcome.err;
    }

    [[nodiscard]] std::vector<std::string> column(const std::string& name) const {
        return Tsv(scratch / "out/cohort.tsv").column(name);
    }

    [[nodiscard]] json summary(const std::string& sample) const {
        return json::parse(read_file(scratch / ("out/" + sample + "/summary.json")));
    }

    void expect_as_alone(const std::string& sample, const std::string& input,
                         std::vector<std::string> flags = {}) const {
        flags.insert(flags.begin(), {"call", scratch / input, "-o", scratch / "alone", "--force",
                                     "--no-report", "--replicates=2", "--sample-name=" + sample});
        ASSERT_EQ(run_untwin(flags).status, 0);
        for (const auto& entry : fs::directory_iterator(scratch / "alone")) {
            if (entry.path().extension() != ".tsv") continue;
            EXPECT_EQ(read_file(fs::path(scratch / "out") / sample / entry.path().filename()),
                      read_file(entry));
        }
    }

    /// The flag under which large.h5 does not fit in one rank.
    [[nodiscard]] std::string tight_memory() const {
        const std::uint64_t bytes = json::parse(
            run_untwin({"size", scratch / "large.h5", "--threads=1", "--replicates=2"}).out)["memory_bytes"];
        return fmt::format("--memory={}K", bytes / 1024 - 1);
    }

    test::Scratch scratch;
};

TEST_F(Cohort, GivesTheTablesOfCallLargestFirst) {
    write_sheet(
        "Samples of run 7\n\nSample;Path;donor;Expected rate;no_rescue;seed\r\n"
        "A;small.h5;x;0,1;yes;\r\n;;;;;\r\nB;large.h5;y;NA;FALSE;5.0\r\n");
    const std::string log = run(0, {"--seed=3"});
    EXPECT_LT(log.find("B: done"), log.find("A: done"));
    EXPECT_THAT(log, HasSubstr("'donor' are no options"));
    expect_as_alone("A", "small.h5", {"--expected-rate=0.1", "--no-rescue", "--seed=3"});
    expect_as_alone("B", "large.h5", {"--seed=5"});
    EXPECT_THAT(column("sample"), ElementsAre("A", "B"));
    EXPECT_THAT(column("cells"), ElementsAre("200", "400"));
    const auto calls = Tsv(scratch / "out/B/calls.tsv").column("predicted_doublet");
    EXPECT_EQ(column("doublets")[1], std::to_string(std::ranges::count(calls, "TRUE")));
    EXPECT_NEAR(std::stod(column("estimated_rate")[1]), summary("B")["samples"][0]["estimated_rate"], 1e-4);
    EXPECT_THAT(read_file(scratch / "out/cohort.html"), HasSubstr("<html"));
}

TEST_F(Cohort, CallsCapturesAtOnceAsFarAsMemoryAllows) {
    write_sheet("sample,path,clusters\nA,small.h5,\nB,large.h5,\nC,large.h5,nothing\n");
    const std::uint64_t bytes =
        json::parse(run_untwin({"size", scratch / "large.h5", "--threads=2"}).out)["memory_bytes"];
    for (const int captures : {1, 2}) {
        fs::remove_all(scratch / "out");
        const auto outcome =
            run_untwin({"cohort", scratch / "sheet.csv", "-o", scratch / "out", "--threads=2",
                        "--replicates=2", fmt::format("--memory={}K", captures * bytes / 1024 + 100)});
        EXPECT_EQ(outcome.status, 3) << outcome.err;
        EXPECT_THAT(column("status"), ElementsAre("done", "done", "failed"));
        EXPECT_EQ(summary("B")["ranks"][0]["threads"], 2 / captures);
        expect_as_alone("A", "small.h5");
        expect_as_alone("B", "large.h5");
    }
}

TEST_F(Cohort, SpreadsOnlyWhatDoesNotFitInARank) {
    write_sheet("sample,path,clusters\nA,small.h5,\nB,large.h5,\nC,large.h5,nothing\n");
    run(3, {tight_memory()}, 3);
    EXPECT_THAT(column("status"), ElementsAre("done", "done", "failed"));
    EXPECT_THAT(column("reason")[2], HasSubstr("neither a file nor a column"));
    EXPECT_EQ(summary("A")["ranks"].size(), 1);
    EXPECT_EQ(summary("B")["ranks"].size(), 3);
    expect_as_alone("A", "small.h5");
    expect_as_alone("B", "large.h5");
}

TEST_F(Cohort, RecordsAFailureAndTriesItAgain) {
    const std::string whole = read_file(scratch / "large.h5");
    scratch.write("large.h5", whole.substr(0, whole.size() / 2));
    EXPECT_THAT(run(3, {"--quiet"}, 2), HasSubstr("B failed: " + scratch / "large.h5"));
    EXPECT_THAT(column("status"), ElementsAre("done", "failed"));
    EXPECT_THAT(column("cells"), ElementsAre("200", "NA"));
    EXPECT_FALSE(fs::exists(scratch / "out/B"));
    run(3, {"--gather"});
    scratch.write("large.h5", whole);
    EXPECT_THAT(run(0), HasSubstr("1 of 2 captures to call"));
    EXPECT_THAT(column("reason"), ElementsAre("", ""));
}

TEST_F(Cohort, NoticesWhatChangedAndNothingElse) {
    std::string labels = "barcode\tcluster\n";
    const Tsv truth(scratch / "small.truth.tsv");
    for (std::size_t cell = 0; cell < truth.rows.size(); ++cell)
        labels += fmt::format("{}\tc{}\n", truth.rows[cell][0], cell % 3);
    scratch.write("labels.tsv", labels);
    write_sheet("sample,path,clusters\nA,small.h5,labels.tsv\nB,large.h5,\n");
    run(0);
    scratch.write("small.h5", read_file(scratch / "small.h5"));
    EXPECT_THAT(run(0), HasSubstr("0 of 2 captures to call"));

    const auto written = fs::last_write_time(scratch / "labels.tsv");
    labels[labels.size() - 2] = '0';
    scratch.write("labels.tsv", labels);
    fs::last_write_time(scratch / "labels.tsv", written);
    simulate("large.h5", 400, 3);
    EXPECT_THAT(run(0), testing::AllOf(HasSubstr("labels.tsv changed"), HasSubstr("large.h5 changed")));
    expect_as_alone("B", "large.h5");

    json stamp = json::parse(read_file(scratch / "out/A/.untwin-stamp.json"));
    stamp["version"] = "0.0.1";
    scratch.write("out/A/.untwin-stamp.json", stamp.dump());
    write_sheet("sample,path,clusters,threshold\nA,small.h5,labels.tsv,\nB,large.h5,,0.9\n");
    EXPECT_THAT(run(0), testing::AllOf(HasSubstr("another version"), HasSubstr("--threshold changed")));

    const test::Scratch moved;
    fs::copy(scratch / "", moved / "", fs::copy_options::recursive);
    EXPECT_THAT(run_untwin({"cohort", moved / "sheet.csv", "-o", moved / "out", "--replicates=2"}).err,
                HasSubstr("0 of 2 captures to call"));
}

TEST_F(Cohort, MendsAHalfWrittenFolderAndKeepsTheUsersFiles) {
    run(0, {"--write=singlets"});
    scratch.write("out/A/notes.txt", "mine");
    fs::resize_file(scratch / "out/A/calls.tsv", 100);
    fs::remove(scratch / "out/B/summary.json");
    EXPECT_THAT(run(0, {"--write=singlets"}), HasSubstr("2 of 2 captures to call"));
    expect_as_alone("A", "small.h5");
    run(0);
    EXPECT_FALSE(fs::exists(scratch / "out/A/singlets.h5"));
    EXPECT_EQ(read_file(scratch / "out/A/notes.txt"), "mine");
}

TEST_F(Cohort, ReplacesOthersResultsOnlyByForce) {
    const auto call_into = [&](const std::string& sample) {
        run_untwin(
            {"call", scratch / "small.h5", "-o", scratch / ("out/" + sample), "--force", "--no-report"});
    };
    call_into("A");
    const json theirs = summary("A");
    EXPECT_THAT(run(3), HasSubstr("holds the results of another run"));
    call_into("B");
    run(3);
    EXPECT_THAT(column("status"), ElementsAre("failed", "failed"));
    EXPECT_EQ(summary("A"), theirs);
    run(0, {"--force"});

    const auto other = run_untwin(
        {"cohort", scratch.write("other.csv", "sample,path\nA,large.h5\n"), "-o", scratch / "out"});
    EXPECT_THAT(other.err, HasSubstr("another sheet's capture"));
    expect_as_alone("A", "small.h5");
}

TEST_F(Cohort, NeverReplacesTheSheetOrAStrangersTable) {
    scratch.write("out/cohort.tsv", "sample\tpath\nA\t../small.h5\n");
    EXPECT_THAT(run(2, {"--force"}), HasSubstr("cohort.tsv: exists"));
    EXPECT_THAT(run_untwin({"cohort", scratch / "out/cohort.tsv", "-o", scratch / "out", "--force"}).err,
                HasSubstr("is an input"));
    EXPECT_THAT(column("path"), ElementsAre("../small.h5"));
}

TEST_F(Cohort, TakesOverFromAJobThatLetsGo) {
    fs::create_directories(scratch / "out/.untwin/claims");
    FileLock claim(scratch / "out/.untwin/claims/B");
    EXPECT_FALSE(FileLock(scratch / "out/.untwin/claims/B"));
    auto running = std::async(std::launch::async, [&] { return run(0); });
    for (int waits = 0; waits < 3000 && !fs::exists(scratch / "out/A/summary.json"); ++waits)
        running.wait_for(std::chrono::milliseconds(20));
    EXPECT_FALSE(fs::exists(scratch / "out/B"));
    claim = FileLock();
    running.get();
    EXPECT_THAT(column("status"), ElementsAre("done", "done"));
}

TEST_F(Cohort, PutsLastAndApartACaptureThatKilledItsJobs) {
    fs::rename(scratch / "large.h5", scratch / "away.h5");
    run(3);
    fs::rename(scratch / "away.h5", scratch / "large.h5");
    fs::remove_all(scratch / "out/A");
    const std::string record = "out/.untwin/captures/B/attempt.json";
    json attempt = json::parse(read_file(scratch / record));
    attempt.update({{"unfinished", 3}, {"failure", ""}});
    scratch.write(record, attempt.dump());
    EXPECT_THAT(run(1, {"--gather"}), HasSubstr("its job died 3 times"));
    run(0, {tight_memory()}, 2);
    EXPECT_LT(fs::last_write_time(scratch / "out/A/summary.json"),
              fs::last_write_time(scratch / "out/B/calls.tsv"));
    EXPECT_EQ(summary("B")["ranks"].size(), 1);
}

TEST_F(Cohort, DryRunChecksEveryRowAndWritesNothing) {
    write_sheet("sample,path,clusters\nA,small.h5,\nB,gone.h5,\nC,large.h5,lost.txt\nD,large.h5,\n");
    const auto outcome = run_untwin({"cohort", scratch / "sheet.csv", "-o", scratch / "out", "--dry-run",
                                     "--threads=1", "--replicates=2", tight_memory()},
                                    2);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err,
                testing::AllOf(HasSubstr("gone.h5"), HasSubstr("lost.txt"), HasSubstr("time: about")));
    const Tsv plan(scratch.write("plan.tsv", outcome.out));
    EXPECT_THAT(plan.column("status"), ElementsAre("pending", "failed", "failed", "pending"));
    EXPECT_THAT(plan.column("cells"), ElementsAre("200", "NA", "NA", "400"));
    EXPECT_THAT(plan.column("ranks"), ElementsAre("1", "NA", "NA", "2"));
    EXPECT_FALSE(fs::exists(scratch / "out"));
}

TEST_F(Cohort, DryRunNoticesAWrongColumn) {
    write_sheet("sample,path,clusters,samples\nA,small.h5,leidn,\nB,large.h5,,lane\n");
    EXPECT_THAT(run(2, {"--dry-run"}), testing::AllOf(HasSubstr("A: --clusters 'leidn' is neither"),
                                                      HasSubstr("B: --samples 'lane' is neither")));
}

TEST_F(Cohort, LinksEachReportBackToItsPage) {
    run(0);
    ASSERT_EQ(run_untwin({"call", scratch / "small.h5", "-o", scratch / "alone"}).status, 0);
    EXPECT_THAT(read_file(scratch / "out/A/report.html"), HasSubstr(R"(id="data-inCohort">true)"));
    EXPECT_THAT(read_file(scratch / "alone/report.html"), HasSubstr(R"(id="data-inCohort">false)"));
}

TEST_F(Cohort, RefusesABadSheetBeforeAnyWork) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"sample,path\n../up,small.h5\n", "line 2: the sample '../up' cannot name a folder"},
        {"sample,path\na/b,small.h5\n.untwin,small.h5\n", "line 3: the sample '.untwin' cannot"},
        {"sample,path\nCohort.TSV,small.h5\n", "cohort's own files"},
        {"sample,path\nliver,small.h5\nLiver,large.h5\n", "also on line 2"},
        {"sample,path\nA,\n", "has no path"},
        {"sample,path\n,small.h5\n", "has no name"},
        {"sample,path\n", "lists no capture"},
        {"A,small.h5\nB,large.h5\n", "has no column 'sample'"},
        {"sample,path,seed,Seed\nA,small.h5,1,2\n", "two columns"},
        {"sample,path,treshold\nA,small.h5,0.9\n", "close to the option 'threshold'"},
        {"sample,path,threshold\nA,small.h5,high\n", "line 2: --threshold takes a number"},
        {"sample,path,min-counts\nA,small.h5,\"1,000\"\n", "not '1,000'"},
        {"sample;path;min-counts\nA;small.h5;1.000\n", "has two readings"},
        {"sample,path,medoids\nA,small.h5,perhaps\n", "takes TRUE or FALSE"},
        {"sample,path,min-votes\nA,small.h5,5\n", "can never be reached"}};
    for (const auto& [sheet, message] : cases) {
        write_sheet(sheet);
        EXPECT_THAT(run(2), HasSubstr(message));
    }
    EXPECT_THAT(run(2, {"--memory=4000"}), HasSubstr("such as 4G"));
    EXPECT_FALSE(fs::exists(scratch / "out"));
}

TEST_F(Cohort, GathersWhatIsThereAndSaysWhatDiffers) {
    write_sheet("sample,path\nA,small.h5\nB,large.h5\nC,gone.h5\n");
    run(3, {"--threshold=0.9"});
    const auto doublets = column("doublets");
    fs::remove(scratch / "large.h5");
    EXPECT_THAT(run(3, {"--gather"}), HasSubstr("warning: 'A': differs from the request"));
    EXPECT_THAT(column("status"), ElementsAre("done", "done", "failed"));
    EXPECT_EQ(column("doublets"), doublets);
    EXPECT_THAT(column("reason"),
                ElementsAre("differs from the request: --threshold changed (0.9 then, 0.5 now)",
                            HasSubstr("its input cannot be read"), HasSubstr("gone.h5")));

    fs::remove(scratch / "out/A/.untwin-stamp.json");
    fs::resize_file(scratch / "out/B/calls.tsv", 100);
    run(1, {"--gather"});
    EXPECT_THAT(column("status"), ElementsAre("done", "pending", "failed"));
}

TEST_F(Cohort, GathersAsPendingWhatAStoppedRunWasToReplace) {
    run(0);
    const auto stopped =
        test::run_shell(R"(
        "$untwin" "$@" 2>"$2.log" &
        until grep -qs 'captures to call' "$2.log"; do sleep 0.01; done
        kill -USR1 $!; wait $!)",
                        {"cohort", scratch / "sheet.csv", "-o", scratch / "out", "--replicates=1000"});
    ASSERT_EQ(stopped.status, 1);
    EXPECT_EQ(
        run_untwin({"cohort", scratch / "sheet.csv", "-o", scratch / "out", "--replicates=1000", "--gather"})
            .status,
        1);
    EXPECT_THAT(column("status"), ElementsAre("pending", "pending"));
    run(0, {"--gather"});
}

TEST_F(Cohort, GoesOnInACopyWithoutItsEmptyFolders) {
    run(0);
    fs::remove_all(scratch / "out/.untwin");
    EXPECT_THAT(run(0), HasSubstr("0 of 2 captures to call"));
}

TEST_F(Cohort, StaysDoneWhereItsResultsJoinItsInput) {
    fs::create_directories(scratch / "out/A");
    fs::rename(scratch / "small.h5", scratch / "out/A/small.h5");
    write_sheet("sample,path\nA,out/A\n");
    run(0, {"--write=singlets,h5ad"});
    EXPECT_THAT(run(0, {"--write=singlets,h5ad"}), HasSubstr("0 of 1 captures to call"));
    run(0, {"--seed=1"});
    EXPECT_THAT(column("cells"), ElementsAre("200"));
}

TEST_F(Cohort, KeepsTheUsersFilesAndTheInputsOfOtherRows) {
    run(0, {"--write=singlets", "--no-report"});
    const std::string singlets = read_file(scratch / "out/A/singlets.h5");
    write_sheet("sample,path,write\nA,small.h5,singlets\nB,large.h5,\nC,out/A/singlets.h5,\n");
    scratch.write("out/B/report.html", "mine");
    run(2, {"--force", "--dry-run"});
    run(3, {"--force"});
    EXPECT_THAT(column("reason"),
                ElementsAre(HasSubstr("is an input"), HasSubstr("report.html: exists"), ""));
    EXPECT_EQ(read_file(scratch / "out/A/singlets.h5"), singlets);
    EXPECT_EQ(read_file(scratch / "out/B/report.html"), "mine");

    scratch.write("out/cohort.html", "mine");
    EXPECT_THAT(run(2, {"--force", "--no-report"}), HasSubstr("cohort.html: exists"));
}

TEST_F(Cohort, FailsACaptureThatHangsAndGoesOn) {
    ASSERT_EQ(mkfifo((scratch / "never.tsv").c_str(), 0600), 0);
    write_sheet("sample,path,markers\nA,small.h5,never.tsv\n");
    run(3, {"--time-limit=0.3s"});
    EXPECT_THAT(column("reason"), ElementsAre(HasSubstr("time limit of 0.3 s")));
    EXPECT_THAT(run(2, {"--time-limit=30"}), HasSubstr("such as 90s"));
}

TEST_F(Cohort, TakesASpeciesForAnAnnotationUnlessItPicksGenes) {
    write_sheet("sample,path,species\nA,small.h5,rat\n");
    run(0);
    write_sheet("sample,path,species\nA,small.h5,Rattus norvegicus\n");
    EXPECT_THAT(run(0), HasSubstr("0 of 1 captures to call"));
    EXPECT_THAT(run(2, {"--remove-cell-cycle"}), HasSubstr("Rattus"));
}

TEST_F(Cohort, JoinsItsCapturesCallsPairsAndFiguresInFilesOfItsOwn) {
    std::string halves = "barcode\tsample\n";
    std::size_t row = 0;
    for (const auto& barcode : read_capture(scratch / "large.h5", {}, {}).barcodes)
        halves += barcode + (row++ % 2 == 0 ? "\tx\n" : "\ty\n");
    scratch.write("halves.tsv", halves);
    write_sheet(
        "sample,path,samples,status,donor\n=A,small.h5,,ill,@d1\nlost,absent.h5,,,\nB,large.h5,halves.tsv,"
        "well,\n");
    run(3, {"--threshold=0.4"});
    EXPECT_THAT(column("sheet_status"), ElementsAre("ill", "NA", "well"));
    EXPECT_THAT(column("donor"), ElementsAre("'@d1", "NA", "NA"));

    const Tsv all(scratch.write(
        "all.tsv", test::run_shell(R"(gzip -dc "$1")", {scratch / "out/cohort_calls.tsv.gz"}).out));
    std::vector<std::vector<std::string>> calls;
    std::vector<std::vector<std::string>> pairs;
    std::map<std::vector<std::string>, std::array<int, 3>> tallies;
    for (const auto& [folder, field] : {std::pair<std::string, std::string>{"=A", "'=A"}, {"B", "B"}}) {
        for (auto fields : Tsv(scratch / ("out/" + folder + "/calls.tsv")).rows) {
            auto& [cells, doublets, rescued] = tallies[{field, fields[1], fields[2]}];
            ++cells;
            doublets += fields[3] == "TRUE" ? 1 : 0;
            rescued += fields[8] == "TRUE" ? 1 : 0;
            fields.insert(fields.begin() + 1, field);
            calls.push_back(fields);
        }
        for (auto fields : Tsv(scratch / ("out/" + folder + "/pairs.tsv")).rows) {
            fields.insert(fields.begin(), {field, fields.back()});
            fields.pop_back();
            pairs.push_back(fields);
        }
    }
    EXPECT_EQ(all.rows, calls);
    EXPECT_EQ(all.header.size(), calls.front().size());
    EXPECT_EQ(Tsv(scratch / "out/cohort_pairs.tsv").rows, pairs);
    const Tsv clusters(scratch / "out/cohort_clusters.tsv");
    EXPECT_EQ(clusters.rows.size(), tallies.size());
    for (const auto& fields : clusters.rows)
        EXPECT_THAT((tallies[{fields[0], fields[1], fields[2]}]),
                    ElementsAre(std::stoi(fields[3]), std::stoi(fields[4]), std::stoi(fields[5])));
    const int doublets = summary("=A")["doublets"].get<int>() + summary("B")["doublets"].get<int>();
    EXPECT_THAT(
        read_file(scratch / "out/methods.txt"),
        testing::AllOf(
            HasSubstr(
                "except for --replicates 2, --samples halves.tsv (for some captures), --threshold 0.4."),
            HasSubstr("from its gene expression, with"), HasSubstr("if that exceeded 0.4."),
            HasSubstr(fmt::format("Of 600 droplets in 3 captures, untwin called {} doublets", doublets))));
    EXPECT_EQ(json::parse(read_file(scratch / "out/untwin_mqc.json"))["data"]["B: y"]["doublets"],
              summary("B")["samples"][1]["doublets"]);

    // Several captures have their shares in rows, and each cell's add up.
    EXPECT_EQ(summary("=A")["format_version"], 1);
    EXPECT_EQ(summary("B")["format_version"], 2);
    const Tsv shares(scratch / "out/B/deconvolution.tsv");
    ASSERT_THAT(shares.header, ElementsAre("barcode", "reference", "percent", "sample"));
    std::map<std::string, double> sums;
    for (const auto& fields : shares.rows) sums[fields[0]] += std::stod(fields[2]);
    EXPECT_EQ(sums.size(), 400U);
    EXPECT_THAT(sums, testing::Each(testing::Pair(testing::_, testing::DoubleNear(100, 0.1))));

    const std::string packed = read_file(scratch / "out/cohort_calls.tsv.gz");
    run(3, {"--threshold=0.4"}, 2);
    EXPECT_TRUE(read_file(scratch / "out/cohort_calls.tsv.gz") == packed);
    scratch.write("out/methods.txt", "My own notes");
    EXPECT_THAT(run(2), HasSubstr("methods.txt"));
    EXPECT_EQ(read_file(scratch / "out/methods.txt"), "My own notes");
}

}  // namespace
}  // namespace untwin
