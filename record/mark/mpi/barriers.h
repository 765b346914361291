/* SPDX-License-Identifier: MIT */
/* The extra barriers from which pt-report aligns the nodes' clocks. */
#pragma once

/*
 * Call it once MPI has started. If barriers are allowed and of use, it times some now, and has as
 * many timed as MPI ends, which gives the clocks' drift.
 */
void barriers_start(void);
