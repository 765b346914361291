# Several recordings of one node: what lies between them, and what two of them both have.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Marked;
use Ptprv::PT qw(script setup);
use Ptprv::Script;
use Ptprv::Summary;
use Ptprv::Test;

my ($RUNNING, $UNKNOWN) = (1, 14);

# Each run of perf has ids of its own.
sub session ($number, %options) {
	return Ptprv::Script->new(first_id => 1000 * $number, %options)->process(app => 10, 11);
}

sub merged (@recordings) { return convert(map { $recordings[$_]->save("$_.data") } keys @recordings) }

sub history ($trace, $cpu) { return [map { @$_[0, 2] } $trace->states($trace->cpu($cpu))] }

sub first () { return session(1)->run(1000, 0, 10)->calls(2000, 0, 1) }

subtest 'one after the other' => sub {
	my $trace = merged(session(2)->run(9000, 0, 11)->calls(9500, 0, 1), first());
	is_deeply history($trace, 0), [1000, $RUNNING, 2011, $UNKNOWN, 9000, $RUNNING],
		'no state crosses the time between them';
	like $trace->{err}, qr/of one boot, leave out 6\.99 us/, 'which is told';

	$trace = merged(session(1)->run(1000, 0, 10)->run(3000, 0, 11),
		session(2)->calls(2000, 1, 1)->calls(7000, 0, 1));
	is_deeply history($trace, 0), [1000, $RUNNING, 3001, $UNKNOWN],
		'nor the end of the only one that has switches';
};

subtest 'the files of one run of perf join, though one has no switch' => sub {
	my $quiet = session(1);
	$quiet->tracepoint('sched:sched_switch');
	$quiet->trace([$_, 0, 10], 'raw_syscalls:sys_exit') for 5000, 6000;
	is_deeply history(merged(first(), $quiet), 0), [1000, $RUNNING], 'and the thread runs on';
};

subtest 'a late start hides nothing of an earlier recording' => sub {
	my @runs;
	for my $number (1, 2) {
		my $ns = 100_000 * $number;
		my $data = session($number)->run($ns + 1000, 0, 10)->run($ns + 9000, 0, 0);
		add_marks($data, 10, 10 => [[$ns + 2000, begin => "run $number"], [$ns + 8000, 'end']]);
		push @runs, $data->side(edge => $ns + 500, 1);
	}
	for my $trace (merged(@runs), merged(reverse @runs)) {
		same_list [grep { /^run/ } @{ values_on($trace, $trace->thread(10)) }], ['run 1', 'run 2'],
			'in either order';
	}
};

subtest 'at the same time' => sub {
	my @elsewhere = map { session($_ + 1)->run(1000, $_, 10 + $_)->comm([2000, 1 - $_, 50], 'other', 1)
		->calls(5000, $_, 1) } 0, 1;
	is_deeply history(merged(@elsewhere), 1), [1000, $RUNNING], 'on other CPUs, whose execs both have';

	my $pt = setup(time_shift => 0, time_mult => 1, time_zero => 0);
	my @traced = map { session($_ + 1, pt => $pt)->run(1000 + 8000 * $_, $_, 10 + $_)
		->auxtrace($_, script('psb; tsc 1000; psbend; cbr 20; tsc 9900; ptw4 1'), reference => 10_000) } 0, 1;
	is_deeply history(merged(@traced), 0), [1000, $RUNNING], 'with little but PT';

	my $path = first()->save('first.data');
	fails_with report($path, first()->save('copy.data'), qw(-o out.prv)), 1, qr/would count twice/,
		'a copy is refused';
	fails_with report($path, session(2)->run(1500, 0, 11)->save('other.data'), qw(-o out.prv)), 1,
		qr/both have sched:sched_switch/, 'and so is a second witness';
};

subtest "one process's pause hides nothing of another" => sub {
	my @ranks = map { session($_ + 1, thread => 10 + $_)->side(clocks => (1) x 4, 0) } 0, 1;
	$ranks[0]->switches([$_, 0, 10], 'in')->switches([$_ + 500, 0, 10], 'out') for 1000, 9000;
	$ranks[0]->side(edge => 2000, 0)->side(edge => 8000, 1);
	$ranks[1]->switches([4000, 1, 10, 11], 'in')->switches([5000, 1, 10, 11], 'out');
	is_deeply history(merged(@ranks), 1), [1000, $UNKNOWN, 4000, $RUNNING, 5000, $UNKNOWN], 'that runs';
};

done_testing;
