/*
 * Unfinished outputs have hidden names, and a launcher may end all processes by SIGKILL. So a
 * process outside the job removes the files whose paths begin with @stem, once this one has ended.
 */
#pragma once

void janitor_start(const char *stem);
