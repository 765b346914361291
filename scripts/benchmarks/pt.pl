# convert generated PT alone: PTWRITEs and power events, timed by CYC
use v5.32;
use warnings;

use Bench;

race_conversion(simulated('pt.data', tracepoints => 0, ptwrites => 100), 0.45);
