import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  boxOf,
  cellsOf,
  countOf,
  drawn,
  leaveBy,
  numberIn,
  pageTest,
  press,
  savedBy,
  textOf,
  textsOf,
  tipsOf,
} from "./browsers.js";
import { readTable, readText, scratch, untwin, writeTable } from "./program.js";

const sizes = { lane10: 700, "<b>lane #2 50%": 1200, lane9: 400, uniform: 600 };
for (const [name, cells] of Object.entries(sizes)) {
  // Deep cells of one type can still differ enough for a rate to show.
  const kind = name === "uniform" ? ["--types", "1", "--depth", "800"] : ["--types", "5"];
  untwin(["simulate", "-o", `${cells}.h5`, "--cells", `${cells}`, "--genes", "2000", ...kind]);
}
const deep = "a_long_folder_of_a_sequencing_facility/".repeat(5);
mkdirSync(join(scratch, deep), { recursive: true });
writeTable(`${deep}broken.tsv`, [
  ["gene", "a", "b"],
  ["w", 1, 2],
  ["x", 1, "<b>oops"],
]);
const listed = Object.entries(sizes).map(([name, cells]) => [name, `${cells}.h5`]);
writeTable("sheet.tsv", [["sample", "path"], ...listed, ["broken", `${deep}broken.tsv`]]);
untwin(["cohort", "sheet.tsv", "-o", "cohort"], 3);
const rows = readTable("cohort/cohort.tsv").slice(0, 4);
const percent = (/** @type {number} */ share) => (Number.isNaN(share) ? "–" : `${(100 * share).toFixed(1)}%`);
const summaryOf = (/** @type {string} */ sample) =>
  JSON.parse(readText(`cohort/${sample}/summary.json`)).samples[0];

// The same page, with each capture sixty times at other sizes.
writeFileSync(
  join(scratch, "cohort/large.html"),
  readText("cohort/cohort.html").replace(/(?<=id="data-cohort">).*(?=<\/script>)/, (text) => {
    const data = JSON.parse(text);
    data.rows = Array.from({ length: 300 }, (_, at) => ({ ...data.rows[at % 5], cells: 500 + at ** 2 / 8 }));
    return JSON.stringify(data).replaceAll("<", "\\u003c");
  }),
);

pageTest(
  "the cohort's table equals its captures' summaries, with failures first",
  "cohort/cohort.html",
  async (page) => {
    const [failed, ...done] = await cellsOf(page, "#captures-table");
    assert.deepEqual(failed.slice(0, 3), ["broken", "failed", "–"]);
    assert.match(failed[8], /^…\/broken\.tsv/);
    assert.equal(done.length, rows.length);
    for (const [sample, status, cells, doublets, , rate, , , remarks] of done) {
      const summary = summaryOf(sample);
      assert.deepEqual(
        [status, Number(cells.replace(",", "")), Number(doublets), rate],
        ["done", summary.cells, summary.doublets, percent(summary.estimated_rate ?? NaN)],
      );
      for (const { lead } of summary.warnings) assert.ok(remarks.includes(lead), lead);
    }
    assert.equal(await numberIn(page, "#failed"), 1);
    assert.equal(await numberIn(page, "#cells"), 2900);
    assert.equal(await numberIn(page, "#flagged"), rows.filter((row) => row.flag).length);
    const rates = rows
      .map((row) => Number(row.doublets) / Number(row.cells))
      .sort((one, other) => one - other);
    assert.equal(
      await textOf(page, "#doublets + small"),
      `${percent((rates[1] + rates[2]) / 2)} in the median capture`,
    );

    assert.deepEqual(
      (await tipsOf(page, "#rates")).map((tip) => tip.split("\n")[0]).sort(),
      Object.keys(sizes).sort(),
    );
    assert.equal((await savedBy(page, "#rates", "PNG")).toString("latin1", 1, 4), "PNG");
  },
);

pageTest("a report says why it has no estimate", "cohort/uniform/report.html", async (page) => {
  const { no_estimate_reason: reason, prior_rate: prior } = summaryOf("uniform");
  assert.equal(
    await textOf(page, "#rate + small"),
    `none, as ${reason}; the scores assume ${percent(prior)}`,
  );
  assert.doesNotMatch(await textOf(page, "#findings"), /DoubletDecon calls|Fewer doublets|plausible/);
  assert.ok((await textsOf(page, "#map .choices label")).includes("Score"));
});

pageTest(
  "rows and points lead to their reports, and the way back keeps the sort",
  "cohort/cohort.html",
  async (page) => {
    const column = async (/** @type {number} */ at) =>
      (await cellsOf(page, "#captures-table")).map((cells) => cells[at]);
    await press(page, "th button", "Capture");
    assert.deepEqual((await column(0)).slice(2, 4), ["lane9", "lane10"]);
    await press(page, "th button", "Cells");
    assert.deepEqual(await column(2), ["400", "600", "700", "1,200", "–"]);
    await press(page, "th button", "Cells");
    const sorted = ["1,200", "700", "600", "400", "–"];
    assert.deepEqual(await column(2), sorted);

    assert.equal(await countOf(page, "#captures-table a"), 4);
    await leaveBy(page, () => page.click("#rates circle[aria-label^=lane9]"));
    assert.equal(await textOf(page, "h1"), "lane9");
    await leaveBy(page, () => page.evaluate(() => history.back()));
    assert.deepEqual(await column(2), sorted);
    await leaveBy(page, () => press(page, "#captures-table a", "<b>lane #2 50%"));
    assert.equal(await textOf(page, "h1"), "<b>lane #2 50%");
    await leaveBy(page, () => press(page, "nav a", "← Cohort"));
    assert.deepEqual(await column(2), sorted);
    await page.type("#search", "LANE1");
    assert.deepEqual(await column(0), ["lane10"]);
  },
);

pageTest(
  "a cohort of 300 keeps its headings, reasons and points in view",
  "cohort/large.html",
  async (page) => {
    for (const width of [1366, 1110, 375]) {
      await page.setViewport({ width, height: 800 });
      await drawn(page);
      const reason = await boxOf(page, "tbody .remarks");
      assert.ok(
        reason.x + reason.width <= width &&
          (await page.$eval(".scrolls", (one) => one.scrollWidth <= one.clientWidth)),
        `${width}`,
      );
      await boxOf(page, "tbody tr:last-child");
      const heading = await page.$eval("th", (one) => one.getBoundingClientRect().top);
      assert.ok(heading >= 0 && heading < 800, `${width}`);
      const [names, points] = await Promise.all(
        ["#rates .name", "#rates circle"].map((parts) =>
          page.$$eval(parts, (all) => all.map((one) => one.getBoundingClientRect().toJSON())),
        ),
      );
      assert.equal(points.length, 240);
      for (const name of names) {
        const apart = (/** @type {DOMRect} */ point) =>
          Math.max(
            point.left - name.right,
            name.left - point.right,
            point.top - name.bottom,
            name.top - point.bottom,
          ) > -1.5;
        assert.ok(points.every(apart));
      }
    }
  },
);

// Two cell types. In the last capture, all the doublets go by the name of the rare one.
const typed = ["ill", "well", "well"].map((condition, at) => {
  untwin([
    "simulate",
    "-o",
    `typed${at}.h5`,
    "--cells",
    "1200",
    "--genes",
    "2000",
    "--types",
    "4",
    "--seed",
    `${at}`,
  ]);
  untwin(["call", `typed${at}.h5`, "-o", `typed${at}`, "--no-report"]);
  const labels = readTable(`typed${at}/calls.tsv`).map((cell, row) => {
    const planted = at === 2 && cell.predicted_doublet === "TRUE";
    return [cell.barcode, planted || row % 8 === 0 ? "<i>rare" : "common"];
  });
  writeTable(`types${at}.tsv`, [["barcode", "cluster"], ...labels]);
  return [`s${at}`, `typed${at}.h5`, `types${at}.tsv`, condition];
});
writeTable("typed.tsv", [["sample", "path", "clusters", "condition"], ...typed]);
untwin(["cohort", "typed.tsv", "-o", "typed"]);

pageTest(
  "the types' table equals cohort_clusters.tsv, and marks the loss",
  "typed/cohort.html",
  async (page) => {
    const tallies = readTable("typed/cohort_clusters.tsv");
    const share = (/** @type {string} */ sample, /** @type {string} */ type) => {
      const tally = tallies.find((row) => row.sample === sample && row.cluster === type);
      return percent(Number(tally?.doublets) / Number(tally?.cells));
    };
    assert.deepEqual(
      await cellsOf(page, "#types-table"),
      typed.map(([name]) => [
        name,
        `${name === "s2" ? "▲ " : ""}${share(name, "<i>rare")}`,
        share(name, "common"),
      ]),
    );
    assert.match(readTable("typed/cohort.tsv")[2].flag, /cell type depleted/);
  },
);

pageTest("a column of the sheet colours the captures", "typed/cohort.html", async (page) => {
  await drawn(page);
  await page.select("#colouring", "condition");
  const dots = await page.$$eval("#rates circle", (circles) =>
    circles.map((circle) => [circle.getAttribute("aria-label")?.split("\n")[0], circle.getAttribute("fill")]),
  );
  const colours = Object.fromEntries(dots);
  assert.equal(colours["s1 · well"], colours["s2 · well"]);
  assert.notEqual(colours["s0 · ill"], colours["s1 · well"]);
});
