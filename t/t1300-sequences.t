# Short sequences of packets, and the events and views that must come of them.
# A TSC tick is a ns here, a crystal tick is 10, and an MTC comes every 80.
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
	base_ratio => 10);
my $START = 'psb; tsc 8000; tma 800 0; psbend';
my ($FREQUENCY, $REQUESTED, $ENTERED, $STOPPED, $LOW_HALF, $LOST) =
	(75000020, 75000021, 75000022, 75000026, 75000030, 75000040);

sub recording (%setup) {
	my $data = Ptprv::PerfData->new(cpus => 1, pt => setup(%HOST, %setup));
	return $data->comm([0, 0, 10], 'app')->itrace_start([1, 0, 10]);
}

sub saved ($script, %setup) {
	return recording(%setup)->auxtrace(0, script($script), reference => $setup{reference} // 9000)
		->save('perf.data');
}

sub brief (@events) {
	return [map { "$_->{ns} $_->{name} $_->{text}" =~ s/ptwrite IP: (\d) payload: /ptw$1 /r } @events];
}

# pt-report must give these events, and so must perf unless there is a reason.
sub decodes ($name, $script, $want, %setup) {
	my $reason = delete $setup{unlike_perf};
	my $path = saved($script, %setup);
	same_list brief(our_events($path)), $want, $name;
	same_list brief(perf_events($path)), $want, 'as perf has it' if !$reason;
	return;
}

sub bursts ($trace, $type) { return [$trace->bursts($trace->cpu(0), $type)] }

decodes 'PTW of both sizes, with and without FUP',
	"$START; ptw4 0xffffffff; ptw8 0x8000000000000001; ptw4 3 1; pad; pad; fup 0x1000",
	['8000 ptw0 0xffffffff', '8000 ptw0 0x8000000000000001', '8000 ptw1 0x3'];
decodes 'a PTW whose FUP does not come', "$START; ptw4 1 1; ptw4 2 1; fup 0x1000",
	['8000 ptw0 0x1', '8000 ptw1 0x2'], unlike_perf => 'it drops the first';
decodes 'bytes before the first PSB', "ptw4 9; bytes 2 130 2 130 5; $START; ptw4 1", ['8000 ptw0 0x1'];
decodes 'MTC skips and wraps', "$START; mtc 101; ptw4 1; mtc 255; ptw4 2; mtc 0; ptw4 3; mtc 0; ptw4 4",
	['8080 ptw0 0x1', '20400 ptw0 0x2', '20480 ptw0 0x3', '40960 ptw0 0x4'];
decodes 'TMA between two MTCs', 'psb; tsc 8057; tma 805 7; psbend; ptw4 1; mtc 101; ptw4 2',
	['8057 ptw0 0x1', '8080 ptw0 0x2'];
decodes 'MTC has bits that TMA lacks', 'psb; tsc 1966080; tma 0 0; psbend; mtc 193; ptw4 1',
	['1976320 ptw0 0x1'], mtc_period => 10;
decodes 'MTC without TMA tells nothing', "$START; tsc 8500; mtc 120; ptw4 1", ['8500 ptw0 0x1'];
decodes 'a TSC that slips back', "$START; mtc 102; ptw4 1; tsc 8150; ptw4 2",
	['8160 ptw0 0x1', '8160 ptw0 0x2'];
decodes 'TSC wraps at 56 bits', 'psb; tsc 0xfffffffffffff0; psbend; ptw4 1; tsc 0x10; ptw4 2',
	['984 ptw0 0x1', '1016 ptw0 0x2'], reference => (2 << 56) + 100, time_zero => 1000 - (2 << 56);
decodes 'CYC counts at the ratio, and a CBR tells only of a change',
	'psb; cyc 0; tsc 8000; tma 800 0; cbr 20; psbend; cyc 40; ptw4 1; cbr 20; cyc 20; cbr 5; '
	. 'cyc 10; ptw4 2',
	['8000 cbr 20 freq: 2000 MHz (200%)', '8020 ptw0 0x1', '8030 cbr 5 freq: 500 MHz (50%)',
		'8050 ptw0 0x2'];
decodes 'two MTCs give the real length of a cycle',
	'psb; tsc 8000; tma 800 0; cbr 10; psbend; cyc 1; mtc 101; cyc 80; ptw4 1; cyc 80; mtc 102',
	['8000 cbr 10 freq: 1000 MHz (100%)', '8120 ptw0 0x1'];
decodes 'cycles that have already reached the next MTC add nothing',
	'psb; cyc 0; tsc 8000; tma 800 0; cbr 10; psbend; cyc 160; mtc 101; cyc 40; ptw4 1; cyc 40; mtc 102',
	['8000 cbr 10 freq: 1000 MHz (100%)', '8160 ptw0 0x1'];
decodes 'control flow and events are skipped',
	"$START; mode 1; pge 0x1000; tnt 5; long_tnt 0x1ffff; tip 0x1202 16; pip 0x5000; vmcs 0x7000; "
	. 'mnt 0x1202; evd 0 0x1202; cfe 1 2; pgd 0 0; stop; ptw4 1', ['8000 ptw0 0x1'];
decodes 'items of a block look like TNT, and their values like PTW',
	"$START; bbp 1 1; bip 0 4 0x1202; mtc 101; bip 1 4 0x1202; bbp 0 2; bip 0 8 0x120200000000; bep; "
	. 'tnt 2; ptw4 1', ['8080 ptw0 0x1'];

my $SLEEP = 'mwait 0x21 1; pwre 0x21; exstop 1; fup 0x1000';
decodes 'a sleep', "$START; $SLEEP; tsc 9000; tma 900 0; pwrx 2 1 4",
	['8000 mwait hints: 0x21 extensions: 0x1', '8000 pwre hw: 0 cstate: 2 sub-cstate: 1',
		'8000 exstop IP: 1', '9000 pwrx deepest cstate: 2 last cstate: 1 wake reason: 0x4'];
decodes 'a PWRE without MWAIT', "$START; pwre 0x10 1; exstop 1; fup 0x1000",
	['8000 pwre hw: 1 cstate: 1 sub-cstate: 0', '8000 exstop IP: 1'],
	unlike_perf => 'its payload is stale';
decodes 'a bad packet costs all up to the next PSB',
	"$START; ptw4 1; bytes 2 255; ptw4 2; psb; tsc 8800; psbend; ptw4 3",
	['8000 ptw0 0x1', '8000 lost Bad PT data', '8800 ptw0 0x3'], unlike_perf => 'other words';

same_list [map { $_->{ip} } our_events(saved("$START; " . join '; ptw4 1 1; fup ', '',
		'0x1122334455667788', '0xaaaa 16', '0xbbbbbbbb 32', '0xcccccccccccc 48',
		'0x800000000001 -48', '0x700000000001 -48; psb; psbend', '0xdddd 16'))],
	[qw(1122334455667788 112233445566aaaa 11223344bbbbbbbb 1122cccccccccccc ffff800000000001
		700000000001 dddd)], 'addresses leave out what they share with the last, up to a PSB';

subtest 'a trace cut into two records at any byte' => sub {
	my $data = recording();
	my (@want, $tsc);
	my $body = 'psbend; cyc 5000; ptw8 0x1122334455667788 1; fup 0x1000 32';
	for my $cut (1 .. length script("psb; tsc 0; $body")) {
		$tsc = 8000 + $cut;
		$data->auxtrace(0, $_, reference => $tsc) for unpack "a$cut a*", script("psb; tsc $tsc; $body");
		push @want, "$tsc ptw1 0x1122334455667788";
	}
	same_list brief(our_events($data->save('perf.data'))), \@want, 'loses nothing';
};

subtest 'a full buffer that stops inside a packet' => sub {
	my $before = script("$START; cbr 20; mtc 101; ptw4 1; bytes 2 0x32 7");
	my $data = recording()->aux([8100, 0, 10], 0, length $before, 1);
	$data->auxtrace(0, $before . script('ptw4 2; psb; tsc 9000; cbr 20; psbend; tsc 9500; ptw4 3'));
	my $trace = convert($data->save('perf.data'));
	same_list [$trace->changes($trace->cpu(0), $LOW_HALF)], ['8080 1', '9500 3'], 'no false payload';
	same_list bursts($trace, $LOST), ['8080 9000 PT buffer full (AUX truncated)'], 'the gap';
	same_list [map { "@$_[0, 2]" } @{ bursts($trace, $FREQUENCY) }], ['8000 2000', '9000 2000'],
		'frequency starts anew after it';
	is bursts($trace, $FREQUENCY)->[0][1], 8080, 'and ends with it';
};

subtest 'an overflow in a sleep' => sub {
	my $trace = convert(saved("$START; $SLEEP; mtc 101; ovf; mtc 110; mtc 111; ptw4 1"));
	same_list bursts($trace, $LOST), ['8080 8800 PT overflow'], 'lasts until time moves';
	same_list bursts($trace, $REQUESTED), ['8000 8080 hint 0x21', '8080 8800 Unknown'], 'the request ends there';
	same_list bursts($trace, $ENTERED), ['8000 8080 hint 0x21', '8080 8800 Unknown'], 'and the sleep';
};

subtest 'HLT' => sub {
	my $trace = convert(saved("$START; pwre 0; exstop 1; fup 0x1000; tsc 9000; pwrx 0 0 1; "
		. 'tsc 9500; ptw4 1'));
	same_list bursts($trace, $ENTERED), ['8000 9000 hint 0x00'], 'enters a C-state';
	ok !$trace->{types}{$REQUESTED}, 'and requests none';
};

subtest 'an EXSTOP alone' => sub {
	my $data = recording()->auxtrace(0, script("$START; exstop; tsc 9000; ptw4 1; exstop"));
	$data->trace([$_, 0, 10], 'raw_syscalls:sys_exit') for 9300, 9900;
	same_list bursts(convert($data->save('perf.data')), $STOPPED), ['8000 9300 Stopped'],
		'ends when the CPU is seen running, unless it stops again at once';
};

subtest 'a tracepoint that coarse time puts inside a sleep' => sub {
	my $data = recording()->auxtrace(0, script("$START; $SLEEP; tsc 9000; pwrx 2 2 1"));
	$data->trace([$_, 0, 0], 'power:cpu_idle', state => $_ == 8050 ? 3 : 0xffff_ffff) for 8050, 9100;
	same_list bursts(convert($data->save('perf.data')), $ENTERED), ['8000 9000 hint 0x21'],
		'does not end it';
};

subtest 'payloads that first come a megabyte into the trace' => sub {
	my $late = script('cbr 20; ptw4 7; tsc 9000; ' . "$SLEEP; tsc 9500; pwrx 2 2 1; "
		. 'tsc 9600; exstop; tsc 9800; ovf; tsc 9900; ptw4 8');
	my $data = recording()->auxtrace(0, script($START) . script('tnt 5') x 2**20 . $late);
	$data->trace([9700, 0, 10], 'raw_syscalls:sys_exit');
	my $trace = convert($data->save('perf.data'));
	same_list [$trace->changes($trace->cpu(0), $LOW_HALF)], ['8000 7', '9900 8'], 'PTWRITEs';
	same_list bursts($trace, $REQUESTED), ['9000 9500 hint 0x21', '9800 9900 Unknown'], 'the request';
	same_list bursts($trace, $STOPPED), ['9000 9500 Stopped', '9600 9700 Stopped', '9800 9900 Unknown'],
		'the stops';
	same_list bursts($trace, $FREQUENCY), ['8000 9800 2000'], 'the frequency';
};

subtest 'the source of C-states, after thousands of payloads that look like MWAIT' => sub {
	my $busy = script("$START; cbr 20") . script('ptw4 0xc202') x 1500
		. (script($START) . script('tnt 5') x 4000) x 20 . script('ptw4 0xc202; tsc 9000');
	my $requests = sub (@pieces) {
		my $data = recording();
		$data->auxtrace(0, $_, reference => 9000) for @pieces;
		$data->trace([$_->[0], 0, 0], 'power:cpu_idle', state => $_->[1], cpu_id => 0)
			for [8900, 1], [9600, 0xffff_ffff];
		return [map { "@$_[0, 1]" } @{ bursts(convert($data->save('perf.data')), $REQUESTED) }];
	};
	my $sleep = script("$SLEEP; tsc 9500; pwrx 2 2 1");
	same_list $requests->($busy), ['8900 9600'], 'is cpuidle if none is one';
	same_list $requests->($busy . $sleep), ['9000 9500'], 'and else PT';
	same_list $requests->($busy . substr($sleep, 0, 1), substr $sleep, 1), ['9000 9500'],
		'also if its opcode is in two pieces';
};

subtest 'a trace that follows a thread, on no CPU' => sub {
	my $data = Ptprv::PerfData->new(thread => 11, pt => setup(%HOST, per_cpu => 0));
	$data->comm([0, 0, 10, 11], 'app')->auxtrace(-1, script("$START; ptw4 1; mtc 101; ptw4 2"));
	my $trace = convert($data->save('perf.data'));
	same_list [$trace->changes($trace->thread(11), $LOW_HALF)], ['8000 1', '8080 2'], 'its row';
};

subtest 'a host whose clock is not tied to the TSC' => sub {
	my $path = saved("$START; ptw4 1; mtc 101; ptw4 2", has_time => 0);
	fails_with report($path, '-o', 'out.prv'), 1, qr/no timestamps/, 'gets no timeline';
	same_list brief(our_events($path)), ['0 ptw0 0x1', '0 ptw0 0x2'], 'but its text';
};

done_testing;
