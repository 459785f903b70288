#pragma once

#include "cohort/job.hpp"

namespace untwin {

/// Reads the job's sample sheet into its captures and annotation names. Each capture has the options `given`,
/// overridden by its own row. Relative paths in the sheet start at its own folder. Every sample's name is fit
/// for a folder, and no two are alike in any letter case. Throws one InputError for all rows that are wrong.
void read_sheet(CohortJob& job, Values given);

}  // namespace untwin
