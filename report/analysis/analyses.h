/* Runs the analyses that a conversion asks for, as one reader of its stream. */
#pragma once

#include "model/model.h"
#include "report/analysis/request.h"
#include "report/analysis/table.h"

struct analyses;

/* Attaches them to the stream. Call it once rows are assigned, before the timeline opens. */
struct analyses *analyses_open(struct model *model, struct analysis_request request);

/* Tells them, before they finish, that an input was damaged or cut short. */
void analyses_add_damaged_input(struct analyses *analyses, const char *name);

/*
 * Call once the timeline is closed. The caller frees the result with tables_free(). It points to
 * nothing but constants and interned strings, so it may outlive both @analyses and the model.
 */
struct tables analyses_finish(struct analyses *analyses);

/* @analyses may be NULL. */
void analyses_free(struct analyses *analyses);
