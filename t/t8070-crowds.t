# What is counted once for many threads, fibers, channels or names still gives each its own values.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(max sum0);
use Test::More;

use Ptprv::Marked qw($REGION type_named);
use Ptprv::Steps;
use Ptprv::Summary;
use Ptprv::Test;

my @THIEVES = 41 .. 52;

sub with_thieves (%options) {
	my $data = recording(%options);
	$data->process("thief$_" => $_) for @THIEVES;
	return $data;
}

sub amounts ($rows, $key, $amount) { return { map { $_->{$key} => $_->{$amount} } @$rows } }

subtest 'threads that take turns with many processes' => sub {
	my @own = 10 .. 15;
	my ($data, $now, %started, %behind, %taken) = (with_thieves(threads => [@own[1 .. $#own]]), ns(0));
	srand 1;
	my @turns = (@own, map { (@own, @THIEVES)[rand(@own + @THIEVES)] } 1 .. 600);
	for my $turn (keys @turns) {
		my ($tid, $length) = ($turns[$turn], 1000 * (1 + int rand 50));
		my $who = $tid < $THIEVES[0] ? "the program's other threads" : "thief$tid";
		$data->run($now, 0, $tid, 'R') if !$turn || $tid != $turns[ $turn - 1 ];
		$behind{$_}{$who} += $length for grep { $_ != $tid } keys %started;
		$tid < $THIEVES[0] ? $started{$tid} //= $now : ($taken{$who} += $length);
		$now += $length;
	}
	add_marks($data, 10, map { $_ => [[$started{$_} + 1, begin => "life $_"], [$now, 'end']] } @own);
	my $summary = summary($data->run($now + 1, 0, 0, 'R')->save('perf.data'));

	for my $instance (@{ $summary->{slowest} }) {
		my @shares = grep { $_->{instance} == $instance->{instance} && $_->{part} eq 'preempted' } @{ $summary->{slowest_shares} };
		is_deeply(amounts(\@shares, qw(who amount)), $behind{ $instance->{name} =~ s/life //r }, "$instance->{name} has each preemptor's time");
	}
	is(scalar @{ $summary->{slowest} }, scalar @own, 'for every thread');
	my ($top) = grep { $taken{$_} == max values %taken } keys %taken;
	like($summary->{finding}, qr/^other processes kept .* went to $top /, 'the finding names the largest thief first');
};

# Thread 10 spins at a barrier and is preempted. Thread 11 arrives in the middle of some thief's turn.
for my $arrival (37, 150, 298) {
	subtest "a barrier that opens in turn $arrival of 300" => sub {
		my ($data, $now, $opens, %after) = (play(with_thieves(threads => [11]), '0 0 run 10; 0 1 run 11'), ns(2));
		for my $turn (1 .. 300) {
			my ($thief, $length) = ($THIEVES[ $turn % 3 ], 10_000 + 100 * $turn);
			$data->run($now, 0, $thief, 'R');
			$opens = $now + 3000 if $turn == $arrival;
			$after{"thief$thief"} += $now + $length - max($now, $opens) if $opens;
			$now += $length;
		}
		$data->run($opens + 2000, 1, 0, 'X')->run($now, 0, 10, 'R')->run($now + $MS, 0, 0, 'Z');
		add_marks($data, 10, 10 => [[ns(1), wait => 'barrier'], [$now + 1000, 'end']],
			11 => [[$opens, wait => 'barrier'], [$opens + 1000, 'end']]);
		my $summary = summary($data->save('perf.data'));
		my $saved = amounts($summary->{what_if}, qw(without saved_ns));

		is_deeply(amounts([grep { $_->{part} eq 'preempted' } @{ $summary->{critical_path} }], qw(who ns)), \%after,
			'the path has what each thief took after that');
		is_deeply({ $saved->%{ 'noise', keys %after } }, { %after, noise => sum0 values %after }, 'and so have the predictions');
	};
}

subtest 'fibers through several pauses' => sub {
	my $data = play(recording(), '0 0 run 10', '100 0 run 0 X');
	$data->side(edge => ns($_), 0)->side(edge => ns($_ + 1), 1) for 20, 40, 60;
	my @turn = ([begin => 'work'], [set => 'level', 7], [fiber => undef]);
	my $runs = sub ($ms, $fiber) { map { [ns($ms++), @$_] } [fiber => $fiber], @turn };
	add_marks($data, 10, 10 => [$runs->(1, 'early'), $runs->(10, 'twice'), $runs->(45, 'twice'), $runs->(70, 'late')]);
	my $trace = convert($data->save('perf.data'));
	my $known = sub ($fiber, $type) {
		return join ' ', map { ($_->[0] - ns(0)) / $MS . '-' . int(($_->[1] - ns(0)) / $MS) }
			grep { $_->[2] ne 'Unknown' } $trace->bursts((grep { $_->{name} =~ /\b$fiber\b/ } $trace->rows)[0], $type);
	};

	is_deeply([map { $known->($_, $REGION) } qw(early twice late)], ['2-20', '11-20 46-60', '71-100'],
		'a region lasts up to the next pause');
	is_deeply([map { $known->($_, type_named($trace, 'level')) } qw(early twice late)], ['3-20', '12-20 47-60', '72-100'],
		'and so does a counter');
};

subtest 'channels that come and go' => sub {
	my $data = play(recording(threads => [11]), '0 0 run 10; 10 0 run 11 R; 20 0 run 10 R; 40 0 run 0 X');
	add_marks($data, 10, 11 => [[ns(12), enter => 'b', 'other'], [ns(14), enter => 'c', 'brief'], [ns(16), leave => 'c']],
		10 => [map { [ns($_->[0]), @$_[1 .. $#$_]] } [1, fiber => 'f'], [2, leave => 'a'], [3, enter => 'b', 'fiber'],
			[4, 'fiber'], [5, enter => 'a', 'own'], [25, fiber => 'f'], [30, 'fiber'], [35, leave => 'a']]);
	my $trace = convert($data->save('perf.data'));
	my @shown = map {
		join ', ', map { sprintf '%s %d-%d', $_->[2], map { ($_ - ns(0)) / $MS } @$_[0, 1] }
			$trace->bursts($trace->cpu(0), type_named($trace, $_))
	} qw(a b c);

	is_deeply(\@shown, ['own 5-10, own 20-25, own 30-35', 'fiber 3-4, other 12-20, fiber 25-30', 'brief 14-16'],
		'a CPU shows those of the thread or the fiber that it runs');
};

subtest 'names with one, two and five instances' => sub {
	my ($ms, @marks) = (1);
	for my $instance ([once => 3], [twice => 2], [twice => 8], map { [often => $_] } 1 .. 5) {
		push @marks, [$ms, begin => $instance->[0]], [$ms += $instance->[1], 'end'];
		$ms++;
	}
	my $data = play(recording(), '0 0 run 10; 2 0 run 20 R; 3 0 run 10; 6 0 run 20 R; 6.5 0 run 10; 9 0 run 20 R; 10.5 0 run 10; 50 0 run 0 X');
	has(summary(add_marks($data, 10, 10 => marks(@marks))->save('perf.data'))->{regions},
		'name count total_ns median_ns max_ns preempted_ns quiet_ns threads',
		'often 5 15 3 5 0 15 1', 'twice 2 10 2 8 2 8 1', 'once 1 3 3 3 1 2 1');
};

subtest 'more .cfg files than may be open' => sub {
	my @marks = map { ([$_, enter => "c$_", 'work'], [$_ + 0.5, leave => "c$_"]) } 1 .. 80;
	add_marks(play(recording(), '0 0 run 10; 90 0 run 0 X'), 10, 10 => marks(@marks))->save('perf.data');
	for my $folder (qw(new old)) {
		my $result = run(qw(sh -c), 'ulimit -n 256 && exec "$@"', 'sh', built('bin/pt-report'), qw(-q -o many.prv));
		is_deeply([$result->@{qw(status err)}], [0, ''], "are written to a folder that is $folder");
		is(scalar(grep { -s } glob 'many.cfg/channel-*'), 4 * 80, 'all of them');
		is_deeply([glob '.ptprv-* many.cfg/.ptprv-*'], [], 'and nothing hidden is left');
	}
};

done_testing;
