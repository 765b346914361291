# time and memory at ten times the storm: plain, compressed and piped
use v5.32;
use warnings;

use List::Util qw(max);

use Bench;
use Ptprv::Test;

my ($LENGTH, $MIB) = (10, 128);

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
verdict('peak MiB', max(map { $_->{mib} } values %$best), $MIB);
