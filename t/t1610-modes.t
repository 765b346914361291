# Each mode of recording PT, and each kind of loss in it, through both engines: the trace is the
# known one, and perf's decoder either gives the same records or pt-report says why it cannot.
# A TSC tick is a ns here, and a crystal tick is 10 unless a test says otherwise.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Oracle;
use Ptprv::PT qw(script setup);
use Ptprv::PerfData;
use Ptprv::Test;

my %HOST = (time_shift => 0, time_mult => 1, time_zero => 0, ctc_n => 10, ctc_d => 1,
	base_ratio => 10, timing => 'mtc');
my ($FREQUENCY, $REQUESTED, $ENTERED, $STOPPED, $LOW_HALF, $LOST) =
	(75000020, 75000021, 75000022, 75000026, 75000030, 75000040);
my $START = 'psb; tsc 8000; tma 800 0; psbend';
my $SLEEP = 'mwait 0x21 1; pwre 0x21; exstop 1; fup 0x1000';
my @BY_PERF = qw(--engine perf);

sub recording (%setup) {
	my $data = Ptprv::PerfData->new(cpus => 1, pt => setup(%HOST, %setup));
	return $data->comm([0, 0, 10], 'app')->itrace_start([1, 0, 10]);
}

sub traced ($script, %setup) {
	return recording(%setup)->auxtrace(0, script($script), reference => $setup{reference} // 20_000);
}

sub per_thread ($script, %options) {
	my $data = Ptprv::PerfData->new(thread => 11, pt => setup(%HOST, per_cpu => 0), %options);
	$data->comm([0, -1, 10, 11], 'app')->auxtrace(-1, script($script), reference => 20_000);
	return $data->exits([20_000, -1, 10, 11]);
}

sub records () { return [grep { !/^#Paraver/ } split /\n/, slurp('out.prv')] }
sub bursts ($trace, $type) { return [$trace->bursts($trace->cpu(0), $type)] }
sub payloads ($trace, $row = $trace->cpu(0)) { return [$trace->changes($row, $LOW_HALF)] }

sub by_both ($data) {
	my $trace = convert($data->save('perf.data'));
	my $native = records();
	unlike convert('perf.data', @BY_PERF)->{err}, qr/perf gave/, 'perf finds the same payloads';
	same_list records(), $native, 'and gives the same records';
	return $trace;
}

subtest 'branch tracing, with blocks and events' => sub {
	my $trace = by_both(traced('psb; tsc 8000; tma 800 0; mode 1; fup 0x1000; psbend; tnt 5; '
		. 'ptw4 1 1; fup 0x1010 16; tip 0x1202 16; long_tnt 0x1ffff; mtc 101; '
		. 'bbp 1 1; bip 0 4 0x1202; bep; evd 0 0x1202; cfe 1 2; ptw4 2; fup 0x1300 16; pgd 0 0; '
		. 'mtc 102; pge 0x1400; ptw8 3 1; fup 0x1410 16', terms => ['branch']));
	same_list payloads($trace), ['8000 1', '8080 2', '8160 3'], 'the PTWRITEs';
};

subtest 'a TSC past 56 bits, whose low bits wrap' => sub {
	my $trace = by_both(traced('psb; tsc 0xfffffffffffff0; psbend; ptw4 1; tsc 0x10; ptw4 2',
		reference => (2 << 56) + 100, time_zero => 1000 - (2 << 56)));
	same_list payloads($trace), ['984 1', '1016 2'], 'the PTWRITEs';
};

for my $ratio ([176, 2], [125, 2], [250, 3], [1000, 7], [2**32 - 1, 2**26]) {
	my ($n, $d) = @$ratio;
	subtest "a crystal ratio of $n/$d" => sub {
		my $trace = by_both(
			traced("$START; mtc 101; ptw4 1; mtc 7; ptw4 2", ctc_n => $n, ctc_d => $d));
		same_list payloads($trace),
			[[8000 + int(8 * $n / $d), 1], [8000 + int(8 * 163 * $n / $d), 2]], 'does not drift';
	};
}

subtest 'a kernel that does not give the highest non-turbo ratio' => sub {
	my $trace = by_both(traced("$START; cbr 20; mtc 101; ptw4 1", base_ratio => 0));
	same_list bursts($trace, $FREQUENCY), [[8000, $trace->end, 2000]], 'the bus has 100 MHz';
	is((our_events('perf.data'))[0]{text}, (perf_events('perf.data'))[0]{text}, 'as perf has it');
};

subtest 'HLT, a second PWRE and an EXSTOP alone' => sub {
	my $trace = by_both(traced("$START; pwre 0; exstop 1; fup 0x1000; tsc 8500; pwrx 0 0 1; "
		. "tsc 9000; $SLEEP; tsc 9200; pwre 0x30 1; tsc 9500; pwrx 3 3 1; "
		. 'tsc 9600; exstop; tsc 9700; ptw4 1'));
	same_list [map { "@$_" =~ s/(0x..).*/$1/r } @{ bursts($trace, $ENTERED) }],
		['8000 8500 hint 0x00', '9000 9200 hint 0x21', '9200 9500 hint 0x30'], 'what was entered';
	same_list bursts($trace, $REQUESTED), ['9000 9500 hint 0x21'], 'what was requested';
	same_list [map { "@$_[0, 1]" } @{ bursts($trace, $STOPPED) }],
		['8000 8500', '9000 9500', '9600 9700'], 'the stops';
};

# The CPU falls asleep before each gap, and wakes from another sleep after it.
my $BEFORE = "$START; cbr 20; ptw4 1; $SLEEP; mtc 101";
my $AFTER = 'psb; tsc 9000; tma 900 0; psbend; mtc 113; pwrx 2 2 1; mtc 114; ptw4 2';
my %GAPS = (
	'Bad PT data' => sub () { traced("$BEFORE; bytes 2 255; ptw4 9; $AFTER") },
	'PT buffer full (AUX truncated)' =>
		sub () { traced("$BEFORE; $AFTER")->aux([8100, 0, 10], 0, length script($BEFORE), 1) },
	'Between PT snapshots' => sub () {
		traced($BEFORE, snapshot => 1, reference => 8100)
			->auxtrace(0, script("ptw4 9; $AFTER"), offset => 4096, reference => 9200);
	},
);
for my $cause (sort keys %GAPS) {
	subtest "no state crosses a gap: $cause" => sub {
		my $trace = by_both($GAPS{$cause}->());
		is "@{ bursts($trace, $LOST)->[0] }", "8080 9000 $cause", 'it is drawn';
		like $trace->{err}, qr/\Q$cause\E: \d gaps?/, 'and totalled';
		same_list [map { "@$_[0, 1]" } grep { $_->[2] ne 'Unknown' } map { @{ bursts($trace, $_) } }
				$FREQUENCY, $REQUESTED, $ENTERED, $STOPPED],
			[('8000 8080') x 4], 'all ends there';
		is "@{ bursts($trace, $_)->[1] }", '8080 9000 Unknown', 'and is unknown' for $REQUESTED, $ENTERED, $STOPPED;
		same_list payloads($trace), ['8000 1', '9120 2'], 'and decoding resumes';
	};
}

subtest 'AUX samples that overlap, and that do not' => sub {
	my ($first, $second) = ("$START; ptw4 1; mtc 101", 'psb; tsc 8500; psbend; ptw4 2');
	my $data = recording();
	$data->attr('cycles', type => 0, config => 0, sample => ['AUX'], aux_size => 4096);
	$data->sample([$_->[0], 0, 10], 'cycles', aux => script($_->[1]))
		for [8100, $first], [8600, "$first; $second"],
		[9600, 'ptw4 9; psb; tsc 9500; psbend; ptw4 3'];
	same_list payloads(by_both($data)), ['8000 1', '8500 2', '9500 3'], 'each PTWRITE once';
};

subtest 'a full buffer that stops inside a packet, which perf reads across' => sub {
	my $before = "$START; ptw4 1; mtc 101; bytes 2 0x32 7";
	my $data = traced("$before; $AFTER; psb; tsc 9500; psbend; ptw4 3");
	$data->aux([8100, 0, 10], 0, length script($before), 1)->save('perf.data');
	same_list payloads(convert('perf.data')), ['8000 1', '9120 2', '9500 3'], 'natively';
	like convert('perf.data', @BY_PERF)->{err}, qr/perf gave other ptwrite payloads/, 'by perf';
};

my $TWO = "$START; ptw4 1; mtc 101; ptw4 2";
subtest 'per thread, with -T' => sub {
	my $trace = by_both(per_thread($TWO, sample_type => [qw(IDENTIFIER IP TID TIME)]));
	same_list payloads($trace, $trace->thread(11)), ['8000 1', '8080 2'], 'its row';
};

subtest 'per thread, where only PT has times' => sub {
	my $trace = convert(per_thread($TWO, sample_type => [qw(IDENTIFIER IP TID)])->save('perf.data'));
	same_list payloads($trace, $trace->thread(11)), ['8000 1', '8080 2'], 'its row';
	fails_with report(qw(perf.data -o out.prv), @BY_PERF), 1, qr/perf gives .* no times.*-T/s,
		'perf would put all at 0';
};

for my $case (['tsc=0', 'psb; psbend; ptw4 1; ptw4 2', config => 0x1011],
	['not tied to the TSC', $TWO, has_time => 0]) {
	my ($cause, @recording) = @$case;
	subtest "no timestamps: $cause" => sub {
		my $path = traced(@recording)->exits([20_000, 0, 10])->save('perf.data');
		for my $engine (qw(native perf)) {
			fails_with report($path, '-o', 'out.prv', '--engine', $engine), 1,
				qr/no timestamps.*\Q$cause/, "$engine names the cause";
			same_list [map { "$_->{ns} $_->{text}" } our_events($path, '--engine', $engine)],
				[map { "0 IP: 0 payload: 0x$_" } 1, 2], 'and prints the text';
		}
	};
}

done_testing;
