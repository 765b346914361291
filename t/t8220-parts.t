# --time, --region, --cpu and --pid: a part is the same as that stretch of the whole trace.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(first max min);
use Test::More;

use Ptprv::Nanos6;
use Ptprv::Script;
use Ptprv::Simulator;
use Ptprv::Test;

my $PARAMEDIR = $ENV{PARAMEDIR} || first { -x } map { "$_/paramedir" } split /:/, $ENV{PATH};
my %IS_POINT = map { $_ => 1 } 75_000_023 .. 75_000_025, 75_000_030 .. 75_000_033;
my $RUNNING_ON = 75_000_011;

sub clip ($from, $to, @spans) {
	return map { [max($_->[0], $from), min($_->[1], $to), $_->[2]] }
		grep { $_->[1] > $from && $_->[0] < $to } @spans;
}

# A value that is only restated does not begin another burst.
sub joined (@bursts) {
	my @joined;
	for my $burst (@bursts) {
		my $goes_on = @joined && $joined[-1][1] == $burst->[0] && $joined[-1][2] eq $burst->[2];
		push @joined, [@$burst] if !$goes_on;
		$joined[-1][1] = $burst->[1];
	}
	return @joined;
}

# As lines, all that a trace shows of the time and the rows of a part.
sub shown ($trace, $part) {
	my ($from, $to) = ($part->{origin}, $part->end);
	my %kept = map { $_->{name} => 1 } $part->rows;
	my @lines;
	for my $row (grep { $kept{ $_->{name} } } $trace->rows) {
		push @lines, map { "$row->{name} state @$_" } clip($from, $to, $trace->states($row));
		for my $type (sort keys %{ $row->{events} // {} }) {
			my @values = $IS_POINT{$type}
				? grep { $_->[0] >= $from && $_->[0] < $to } $trace->changes($row, $type)
				: clip($from, $to, $trace->bursts($row, $type));
			$_->[2] = 'Another CPU' for grep { $type == $RUNNING_ON && !$kept{ $_->[2] } } @values;
			push @lines, map { "$row->{name} $type @$_" } $IS_POINT{$type} ? @values : joined(@values);
		}
	}
	return [@lines, map { "$_->{from}{name} $_->{sent} $_->{to}{name} $_->{received}" }
		grep { $kept{ $_->{from}{name} } && $kept{ $_->{to}{name} } }
		grep { $_->{sent} >= $from && $_->{received} < $to } @{ $trace->{arrows} }];
}

sub check_part ($whole, $from, $to, @args) {
	my $part = convert(@args);
	is_deeply([$part->{origin}, $part->end], [$from, $to], 'it begins and ends where it should');
	same_list(shown($part, $part), shown($whole, $part), 'and shows what the whole does');
	return $part;
}

sub loads () {
SKIP: {
		skip 'paramedir is neither on PATH nor named by $PARAMEDIR', 1 if !$PARAMEDIR;
		my @views = grep { !/overview/ } glob 'out.cfg/*.cfg';
		my $result = run($PARAMEDIR, 'out.prv', map { ($_, 'table.csv') } @views);
		is_deeply([$result->@{qw(status err)}], [0, ''], 'paramedir takes it and its views');
	}
	return;
}

sub texts (@events) { return [map { [$_->@{qw(ns cpu tid name text)}] } @events] }

subtest 'a simulated machine' => sub {
	Ptprv::Simulator->new(overflows => 1)->run(1200)->finish->data->save('perf.data');
	my $whole = convert('--all-threads');
	my @events = events();
	my ($origin, $end) = ($whole->{origin}, $whole->end);
	my @times = map { $_->{ns} } @events;
	my @cuts = ([$origin, $times[200]], [$times[300], $times[300] + 1], [$times[400] + 1, $times[400] + 2],
		map { [$times[100 * $_] + $_ % 3 - 1, $times[100 * $_ + 150] + $_ % 2] } 1 .. 6);
	for my $cut (@cuts) {
		my ($from, $to) = @$cut;
		my @time = ('--time', sprintf '%dns,%dns', $from - $origin, $to - $origin);
		check_part($whole, $from, $to, '--all-threads', @time);
		is_deeply(texts(events(@time)), texts(grep { $_->{ns} >= $from && $_->{ns} < $to } @events), 'and so does --text');
		loads() if $cut == $cuts[2] || $cut == $cuts[-1];
	}
	check_part($whole, $origin + 5000, $end, qw(--all-threads --time), $_) for '5us,', '0.000005,+99';
	check_part($whole, $origin, $origin + 9000, '--all-threads', '--time', ',9us');
	check_part($whole, $origin + 5000, $origin + 9000, { stdin => 'perf.data' }, qw(- --time), '5us,+4us');

	my $part = check_part($whole, $origin, $end, qw(--cpu 1 --pid 1000));
	is_deeply([map { $_->{name} =~ s/ \(.*//r } $part->rows], ['CPU 1', map { "solver $_" } 1000 .. 1004],
		'--cpu and --pid choose the rows');
	loads();
	my $other = first { $_->{pid} > 0 && $_->{pid} != 1000 } @events;
	is_deeply([map { $_->{name} } check_part($whole, $origin, $end, '--pid', $other->{pid})->rows(2)],
		["$other->{comm} $other->{pid}"], "also another program's");
	same_list(texts(events(qw(--cpu 1 --pid 1000))), texts(grep { $_->{cpu} == 1 && $_->{pid} == 1000 } @events),
		'and the lines of --text');
};

subtest 'a thread that was woken on its way out' => sub {
	my $data = Ptprv::Script->new->process(app => 10, 11)->run(1000, 0, 10)->run(1000, 1, 11);
	$data->wake(1100, 0, 11)->run(1200, 1, 0)->calls(1300, 0, 9)->run(1500, 1, 11)->run(1600, 1, 0)->save('race.data');
	my $whole = convert('race.data');
	check_part($whole, 1000 + $_->[0], 1000 + $_->[1], qw(race.data --time), "$_->[0]ns,$_->[1]ns")
		for [50, 400], [250, 400], [250, 550];
};

subtest '--region' => sub {
	my $run = Ptprv::Nanos6->new->worker(1, 0, 102)->on(3, 0, task_label => 'work', 'a.c:1', 4);
	my @spans = ([100, 110], [200, 290], [300, 320], [400, 450]);
	$run->create(10 + 10 * $_, 0, [4, $_ + 1]) for keys @spans;
	$run->on($spans[$_][0], 0, task_start => $_ + 1)->on($spans[$_][1], 0, 'task_end') for keys @spans;
	my $whole = convert($run->on(500, 0, thread_shutdown => 102)->save('trace'));
	my @tasks = $whole->bursts($whole->thread(102), 6_400_013);
	my @late = ('--time', $tasks[1][0] + 1 - $whole->{origin} . 'ns,');
	for my $case (['work', 0, 3], ['work@3', 2, 2], ['work@slowest', 1, 1], ['work', 2, 3, @late],
		['work@1', 2, 2, @late], ['work@slowest', 3, 3, @late]) {
		my ($region, $begins, $ends, @more) = @$case;
		check_part($whole, $tasks[$begins][0], $tasks[$ends][1] + 1, qw(trace --region), $region, @more);
	}
	loads();
	is(scalar(grep { $_->{name} =~ /task_(?:start|end)/ } events(qw(trace --region work@2))), 2, '--text has one task');
	fails_with(report(qw(trace --region work@5)), 1, qr/'work' has only 4 instances\n/, 'too few');
	fails_with(report(qw(trace --region work@3), @late), 1, qr/only 2 instances in the part/, 'too few in a part');
	fails_with(report(qw(trace --region play)), 1, qr/no region or task named 'play' .* the recording/, 'none');
	fails_with(report(qw(trace --region work --time), ',50ns'), 1, qr/named 'work' .* in the part/, 'none in a part');
	fails_with(report({ stdin => 'perf.data' }, qw(- --region play)), 1, qr/no region or task named/,
		'standard input is searched');
};

subtest 'loss' => sub {
	my $data = Ptprv::Script->new->process(app => 10)->run(1000, 0, 10)->calls(1990, 0, 1);
	$data->lost($data->at(3000, 0), 7)->calls(3010, 0, 1)->run(4000, 0, 0)->run(5000, 0, 10)->save('lossy.data');
	like(convert('lossy.data')->{err}, qr/7 records in 1 gap, 1\.00 us/, 'in the whole');
	for my $case (['500ns,2500ns', '1.00 us'], ['1500ns,', '500 ns'], [',1250ns', '250 ns'], ['1200ns,+100ns', '100 ns']) {
		like(convert(qw(lossy.data --time), $case->[0])->{err}, qr/7 records in 1 gap, \Q$case->[1]/, 'counts as far as it reaches');
	}
	for my $time (',900ns', '2000ns,', '2500ns,') {
		unlike(convert(qw(lossy.data --strict --time), $time)->{err}, qr/warning/, 'and not outside the part');
	}
};

subtest 'errors' => sub {
	for my $bad (map({ "--time=$_" } '1', 'x,2', '1,2y', '1,+', '2,1', '1,1', '1,+0', '-1,2', '18446744073,+9'),
		map({ "--cpu=$_" } '', 'x', '1-', '99999'), map({ "--pid=$_" } '', 'app', '1,-2'), '--region=') {
		my ($option) = split /=/, $bad;
		fails_with(report($bad), 2, qr/\Apt-report: $option /, $bad);
	}
	for my $output (['--text'], ['--summary'], [qw(-o none.prv)]) {
		fails_with(report(@$output, '--time', '99,'), 1, qr/begins after the recording has ended/, "too late for @$output");
		fails_with(report(@$output, '--cpu', '0,99'), 1, qr/--cpu 99: .* no such CPU/, 'no such CPU');
		fails_with(report(@$output, qw(--pid 999999)), 1, qr/--pid 999999: .* no such process/, 'no such process');
	}
	is_deeply([glob 'none.*'], [], 'nothing is left behind');
	like(report(qw(race.data --text --time), '10ns,20ns')->{err}, qr/warning: no event is in the part/, 'an empty part');
};

SKIP: {
	skip 'it writes 500 MB; set PTPRV_LARGE', 2 if !$ENV{PTPRV_LARGE};
	my $simulator = Ptprv::Simulator->new(pt => undef, switch_records => 0);
	$simulator->tile(2000, 7_000_000);
	$simulator->data->save('large.data');
	like(report(qw(large.data -q --all-threads))->{err}, qr/warning: large.prv .*Paraver.*\n.*--time, --region, --cpu, --pid/,
		'a large trace gets a warning');
	is(report(qw(large.data -q --time), ',1ms')->{err}, '', 'and a part of it does not');
}

done_testing;
