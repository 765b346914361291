# time and memory at ten times the storm: plain, compressed and piped
use v5.32;
use warnings;

use Bench;
use Ptprv::Test;

my $LENGTH = 10;

my $report = built('bin/pt-report');
my ($short, $long) = (recorded_storm('storm.data'), recorded_storm('long.data', $LENGTH));
my $compressed = recorded_storm('long-z.data', $LENGTH, '-z');
my $times = (-s $long) / (-s $short);
printf "  %.0f MB, which is %.1f times the storm; %.0f MB compressed\n", (-s $long) / 1e6, $times,
	(-s $compressed) / 1e6;

my $best = race(
	storm => [$report, $short, qw(-o out.prv)],
	long => [$report, $long, qw(-o out.prv)],
	compressed => [$report, $compressed, qw(-o out.prv)],
	piped => [['cat', $long], $report, qw(- -o out.prv)]);
verdict("time for $LENGTH times the bytes",
	$best->{long}{wall} / $best->{storm}{wall} * $LENGTH / $times, $LENGTH + 1);
verdict('compressed / plain', $best->{compressed}{wall} / $best->{long}{wall}, 1.3);
verdict_on_memory(values %$best);
