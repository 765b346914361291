# convert generated PT that is mostly branches, or mostly MTC, against libipt
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Bench;
use Ptprv::PT qw(setup);
use Ptprv::PerfData;
use Ptprv::Recorder;
use Ptprv::Test;
use Ptprv::Tracer;

my ($CPUS, $BYTES, $PTWRITES, $IP) = (8, 200e6, 100, 0x40_1100);
my $MTC_TICKS = 500;

# Of five packets, three are TNT and two are TIP, of all the lengths that a program gives.
sub some_branch () {
	my $kind = int rand 10;
	return [tnt => 2 + int rand 126] if $kind < 6;
	return [tip => $IP + int rand 0x1000, (16, 16, 16, 32, -48)[rand 5]];
}

# Each leaves about 1 KB in a tracer, and gives the TSC after that.
my %BETWEEN_PTWRITES = (
	branches => sub ($tracer, $tsc) {
		$tracer->run($tsc += $MTC_TICKS)->put(map { some_branch() } 1 .. 50) for 1 .. 10;
		return $tsc;
	},
	mtc => sub ($, $tsc) { return $tsc + 500 * $MTC_TICKS },
);

# Writes a recording, and as many of the same bytes without perf's framing.
sub generate ($kind, $path, $raw_path) {
	my $setup = setup(timing => 'mtc', terms => [$kind eq 'branches' ? 'branch' : ()]);
	my $data = Ptprv::PerfData->new(cpus => $CPUS, pt => $setup);
	my $tracer = Ptprv::Tracer->new($setup, $setup->{base_ratio})->start(my $tsc = $setup->{start});
	srand 1;
	$tracer->ptwrite($tsc = $BETWEEN_PTWRITES{$kind}->($tracer, $tsc), $_, $IP) for 1 .. $PTWRITES;

	my $bytes = $tracer->{bytes};
	my $times = int($BYTES / $CPUS / length $bytes);
	Ptprv::Recorder->new($data, $setup, map { bless {%$tracer}, ref $tracer } 1 .. $CPUS)
		->repeat($times, $setup->{start}, $tsc);
	$data->save($path);
	return spew($raw_path, $bytes x ($times * $CPUS));
}

must_run(qw(cc -O2 -o libipt), source('scripts/benchmarks/libipt.c'), '-lipt');
for my $kind (sort keys %BETWEEN_PTWRITES) {
	my $raw = built("bench/$kind.pt");
	my $input = cached("$kind.data", sub ($path) { generate($kind, $path, $raw) });
	printf "  %s: %.0f MB\n", $kind, (-s $raw) / 1e6;
	my $best = race(libipt => ['../libipt', $raw],
		'pt-report' => [built('bin/pt-report'), $input, qw(-o out.prv)]);
	verdict('pt-report / libipt', $best->{'pt-report'}{wall} / $best->{libipt}{wall}, 0.33);
}
