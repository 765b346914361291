# convert generated PT and tracepoints together
use v5.32;
use warnings;

use Bench;

race_conversion(simulated('mixed.data', ptwrites => 16), 0.4);
