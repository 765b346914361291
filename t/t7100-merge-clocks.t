# Nodes whose clocks are wrong in known ways end up on the first input's clock, and the report says
# how far to trust that.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(max);
use Test::More;

use Ptprv::Cluster;
use Ptprv::Script;
use Ptprv::Test;

my ($US, $MS, $S) = (1000, 1_000_000, 1_000_000_000);
my ($RUNNING, $UNKNOWN, $LOST) = (1, 14, 75_000_040);
my @WORK = map { $_ * 700 * $MS + 1000 } 0 .. 7;

sub node ($host, %clocks) {
	my $node = Ptprv::Cluster->new(host => $host, %clocks);
	$node->works($_) for @WORK;
	return $node;
}

sub steady ($host, %clocks) {
	my $node = node($host, %clocks);
	$node->reads($_ * $S) for 0 .. 5;
	return $node;
}

sub files (@nodes) { return map { $nodes[$_]->save("$_.data") } keys @nodes }

sub begins ($trace, $number) {
	return map { $_->[0] } grep { $_->[2] == $RUNNING } $trace->states($trace->cpu(0, $number));
}

# How far a node's work is drawn from where the first input's clock has it.
sub error_of ($trace, $number, $first, $offset = 0) {
	my @got = begins($trace, $number);
	return 'inf' if @got != @WORK;
	return max map { abs $got[$_] - $first->own($WORK[$_]) - $offset } keys @WORK;
}

subtest 'offset and drift' => sub {
	my @nodes = (steady('b', drift => 80e-6), steady('a', uptime => 9e6 * $S, drift => -95e-6));
	my $trace = convert(files(@nodes));
	is error_of($trace, 2, $nodes[0]), 0, 'the first input keeps its times';
	cmp_ok error_of($trace, 1, $nodes[0]), '<=', 2, 'and the other takes them on';
	like $trace->{err}, qr/2 nodes are aligned by NTP, to within 4(\.0+)? ms; .* 60/, 'the bound';
	is report(qw(-q 0.data 1.data -o out.prv))->{err}, '', 'which -q leaves out';

	my @events = events(qw(0.data 1.data));
	is_deeply [sort { $a <=> $b } map { $_->{ns} } @events[0, 1]],
		[map { $_->own($WORK[0]) } @nodes], '--text interleaves them, in their own times';

	$trace = convert(qw(0.data 1.data --offset a=-250us));
	cmp_ok error_of($trace, 1, $nodes[0], -250 * $US), '<=', 2, '--offset is added';
	$trace = convert(qw(0.data 1.data --offset 0.data=1ms));
	cmp_ok error_of($trace, 1, $nodes[0], -$MS), '<=', 2, "the first input's moves the others";
	fails_with report(qw(0.data 1.data --offset c=1ms)), 1, qr/no input is from/, 'a wrong host';
	fails_with report('0.data', '--offset', $_), 2, qr/takes a host and a time/, $_
		for qw(a a= =1s a=1parsec a=--1s);
	fails_with report(qw(0.data 1.data --offset a=-1h)), 1, qr/begins before.*\n  Name it first/,
		'a time before the first clock began';
};

subtest 'a calendar that is set, and a reading that is interrupted' => sub {
	my @nodes = (steady('a'), node('b', drift => 50e-6));
	$nodes[1]->reads($_ * $S, step => $_ > 2 ? -3600 * $S : 0,
		$_ == 4 ? (noise => 40 * $US, error => 50 * $US) : ()) for 0 .. 5;
	my $trace = convert(files(@nodes));
	cmp_ok error_of($trace, 2, $nodes[0]), '<=', 2, 'move no event';
	like $trace->{err}, qr/warning: the calendar of b was set by/, 'the step is told';
};

subtest 'what cannot be trusted' => sub {
	my $err = convert(files(steady('a'), steady('b', ntp => [0, 16e6, 16e6])), '-q')->{err};
	like $err, qr/warning: the calendar of b was not synchronized/, 'no NTP';
	$err = convert(files(steady('a'), steady('b', wrong_by => 60 * $S)))->{err};
	like $err, qr/warning: the recordings do not overlap: that of a ends 55/, 'another run';
};

subtest 'MPI' => sub {
	my @nodes = (steady('a'), steady('b', wrong_by => 300),
		steady('c', wrong_by => -7 * $MS, gains => 20e-6, ntp => [0, 16e6, 16e6]));
	while (my ($rank, $node) = each @nodes) {
		for my $row (1, 2) {
			# Of three barriers in a row, the first waits for a late rank.
			my @times = map { $row * 2 * $S + $_ * $US } -1000 * ($rank + 1), -2, 2, 20 + 9 * $rank;
			$node->meets(3 * $row + $_, $rank, @times[$_, $_ + 1]) for 0 .. 2;
		}
	}
	my $trace = convert(files(@nodes));
	is error_of($trace, 2, $nodes[0], 300), 0, 'a calendar that is inside the bound stays';
	cmp_ok error_of($trace, 3, $nodes[0]), '<', 200, 'another loses its offset and its drift';
	like $trace->{err}, qr/3 nodes are aligned by MPI's barriers, to within 4\.\d+ \S+s/, 'bound';
	unlike $trace->{err}, qr/warning/, 'NTP is not needed';
	cmp_ok error_of(convert(qw(2.data 1.data 0.data)), 1, $nodes[2]), '<', 200, 'in any order';

	$nodes[1]->meets(4, 0, 2 * $S - $US, 2 * $S + $US);
	like convert(files(@nodes))->{err}, qr/more than one MPI job/, 'two jobs are not mixed';
};

sub plain ($host, $start, %options) {
	return Ptprv::Script->new(host => $host, %options)->process(app => 10)->run($start, 0, 10)
		->run($start + $MS, 0, 0);
}

subtest 'a node whose program is not known' => sub {
	my @args = (files(plain('a', $S)->side(program => 10, -1), plain('b', $S), plain('c', $S)), qw(--offset *=0s -o out.prv));
	like report(@args)->{err}, qr/no program is known on b and 1 more, .*\n.*--program/, 'is named';
	unlike report(@args, $_)->{err}, qr/no program is known/, "but not with $_" for qw(--program=app --all-threads --pid=10);
};

subtest 'files of plain perf' => sub {
	my $dated = sub ($host, $own, $date) {
		return plain($host, $own + 100, clock => 1,
			features => { 29 => pack 'V2 Q<2', 1, 1, 1_700_000_000 * $S + $date, $own });
	};
	my $trace = convert(files($dated->('a', 5 * $S, 0), $dated->('b', 900 * $S, 7 * $US)));
	is_deeply [map { begins($trace, $_) } 1, 2], [5 * $S + 100, 5 * $S + 7100], '-k ties them';
	like $trace->{err}, qr/error that was not recorded/, 'with no bound';

	$trace = convert(files($dated->('a', 5 * $S, 0), $dated->('a', 900 * $S, 0)));
	is scalar($trace->rows(1)), 4, 'and tells apart two hosts of one name';

	fails_with report(files(plain('a', 5 * $S), plain('b c', 900 * $S))), 1, qr/--offset 'b c=0s'/, 'advice that can be typed';
	my @files = files(plain('a', 5 * $S), plain('b', 900 * $S));
	fails_with report(@files), 1, qr/1\.data cannot be put on one clock.*-k.*--offset b=/s, 'no -k';
	$trace = convert(@files, qw(--offset b=-20us));
	is_deeply [map { begins($trace, $_) } 1, 2], [5 * $S, 5 * $S - 20 * $US], 'a common start';
	is $trace->{origin}, 5 * $S - 20 * $US, "the origin is by the first input's clock";
};

subtest 'a node whose recording ends first' => sub {
	my @nodes = (steady('a')->works(6 * $S), steady('b', uptime => 9e6 * $S));
	my $trace = convert(files(@nodes), '--strict');
	my $end = $nodes[0]->own($WORK[-1] + 5001);
	is_deeply [($trace->states($trace->cpu(0, 2)))[-1]->@[0, 2]], [$end, $UNKNOWN], 'is unknown';
	is_deeply [$trace->changes($trace->cpu(0, 2), $LOST)], [[$end, 'Not recorded']], 'and why';
};

subtest 'a gap that is open at the end' => sub {
	my @nodes = (steady('a')->works(6 * $S), steady('b', uptime => 9e6 * $S));
	$nodes[1]->lost_in_all(0, 5);
	like convert(files(@nodes))->{err}, qr/Records lost: .* \d\.\d+ s of CPU/, 'lasts seconds';
};

done_testing;
