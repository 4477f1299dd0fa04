// A sampled run that keeps only the samples inside the regions.
#pragma once

#include "region/measure.h"
#include "sample/sample.h"

// As sample_program. It follows the counted run.
void regions_sample(struct region_run run, const struct sample_options *options, row_id row);
