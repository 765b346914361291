# --extrae writes Extrae's layout, and Paraver computes the summary's figures from either layout.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(first);
use Test::More;

use Ptprv::Browser;
use Ptprv::Mpi;
use Ptprv::MpiJob;
use Ptprv::Script;
use Ptprv::Summary;
use Ptprv::Test;

my $PARAMEDIR = $ENV{PARAMEDIR} || first { -x } map { "$_/paramedir" } split /:/, $ENV{PATH};

my $job = Ptprv::MpiJob->new(2)->call(0, Init_thread => [100, 1001])->call(1, Init => [100, 1101]);
$job->call(1, Irecv => [2000, 2100], [post => serial => 50, peer => -1, tag => -1]);
$job->call(0, Send => [6000, 6500, 'give'], [send => peer => 1, tag => 2_000_000_000, bytes => 1 << 33]);
$job->call(1, Wait => [3000, 7000], [received => serial => 50, peer => 0, tag => 2_000_000_000, bytes => 1 << 33]);
$job->call($_, Bcast => [8000, 9000], [collective => comm => 2, shape => 'from_root', bytes => $_ ? 0 : 64],
	$_ ? [volume => bytes => 64] : ()) for 0, 1;
$job->call(0, Finalize => [10_999, 20_000])->call(1, Finalize => [10_000, 20_000]);
$job->save('perf.data', more => sub ($data) {
	$data->process(backup => 7)->run(4000, 0, 7, 'R')->run(5000, 0, 100);
	$data->trace($data->at(4500, 0), 'power:cpu_frequency', state => 2_000_000, cpu_id => 0);
});
my $factors = factors(summary('perf.data'));

is(report(qw(-q perf.data --extrae -o x.prv))->{err}, '', 'it converts');
my ($header, @lines) = split /\n/, slurp('x.prv');
like($header, qr/:0*10000_ns:1\(2\):1:2\(1:1,1:1\),2\z/, 'one application, and the time between MPI_Init and MPI_Finalize');
is_deeply([grep { /^c/ } @lines], [qw(c:1:1:2:1:2 c:1:2:2:1:2)], 'communicators');
is_deeply([grep { /^3/ } @lines], ['3:1:1:1:1:5000:5000:2:1:2:1:1000:6000:8589934592:2000000000'], 'the message');
my @times = map { (split /:/)[5] } grep { /^\d/ } @lines;
is_deeply(\@times, [sort { $a <=> $b } @times], 'records are in time order');

sub states_of ($task) { return join ' ', map { /^1:$task:1:$task:1:(\d+):\d+:(\d+)\z/ ? "$1:$2" : () } @lines }

# The changes of a type, with labels where there are any.
sub values_of ($task, $type) {
	my ($block) = slurp('x.pcf') =~ /^0 $type .*?\n(.*?)(?:\n\n|\z)/ms;
	my %label = $block =~ /^([1-9]\d*) (.*)/mg;
	return join ', ', map { /^2:$task:1:$task:1:(\d+)(?::\d+:\d+)*?:$type:(\d+)/ ? "$1 " . ($label{$2} // $2) : () } @lines;
}

is(states_of(1), '0:15 1:1 5000:4 5500:1 7000:13 8000:1 9999:15', 'a preempted rank still runs');
is(states_of(2), '0:15 101:1 1000:11 1100:1 2000:8 6000:1 7000:13 8000:1 9000:15', 'and a spinning one does not');
is(values_of(1, 50_000_003), '0 MPI_Init, 1 0, 9999 MPI_Finalize', 'start and end');
is(values_of(2, 50_000_001), '1000 MPI_Irecv, 1100 0, 2000 MPI_Wait, 6000 0', 'point to point');
like(slurp('x.pcf'), qr/^1 MPI_Send\n4 MPI_Irecv\n5 MPI_Wait\n(?s:.*)^7 MPI_Bcast$/m, "with Extrae's values");
is_deeply([map { [values_of(1, $_), values_of(2, $_)] } 50_100_001 .. 50_100_004],
	[['7000 64', '7000 0'], ['7000 0', '7000 64'], ['7000 1', ''], ['7000 2', '7000 2']], "a collective's sizes, root and communicator");
like(values_of(1, $_->[0]), qr/, 5000 $_->[1], 5500 0,/, "the caller as $_->[0]") for [70_000_001, 'give'], [80_000_001, 'give.c:1'];
like(values_of(1, 75_000_012), qr/^0 Running, 3000 Runnable, 4000 Running/, "the kernel's state");
like(values_of(1, 6_400_101), qr/3000 backup, 4000 app/, 'who had its CPU');
is_deeply([map { values_of($_, 75_000_020) } 1, 2], ['3500 2000', ''], "its CPU's frequency");
like(slurp('x.row'), qr/^LEVEL CPU SIZE 2\n(?s:.*)^THREAD 1\.1\.1\nTHREAD 1\.2\.1\n\z/m, 'no other rows');

report(qw(perf.data --extrae -o z.prv.gz -j1));
is(slurp('z.prv.gz'), slurp('x.prv'), 'the same compressed, and on one thread');
report(qw(perf.data -o out.prv));
like(slurp('out.prv'), qr/^3:.*:8589934592:7$/m, 'the default layout has the size too');

fails_with(report(qw(perf.data --extrae -o x.html)), 2, qr/Give -o NAME\.prv/, 'without a Paraver trace');
fails_with(report(qw(perf.data --extrae --views mpi -o y.prv)), 2, qr/--extrae needs every view/, 'with some views');
Ptprv::Script->new->process(app => 10)->run(1, 0, 10)->run(9, 0, 0)->save('plain.data');
fails_with(report(qw(plain.data --extrae -o y.prv)), 1, qr/Record with --mpi or --openmp/, 'without MPI');
is_deeply([glob 'y.*'], [], 'leaves nothing');

subtest paramedir => sub {
	plan skip_all => 'paramedir, from paraver-kernel, is neither on PATH nor named by $PARAMEDIR' if !$PARAMEDIR;
	spew('states.cfg', slurp('out.cfg/thread-state-table.cfg') =~ s/^window_object.*\n//mgr =~ s/Statistic: Time/Statistic: % Time/r);
	for my $case ([qw(out.prv out.cfg/efficiency.cfg Useful)], [qw(x.prv states.cfg Running)]) {
		is(run($PARAMEDIR, @$case[0, 1], 'out.csv')->{err}, '', "$case->[0] loads");
		my %table = map { $_->[0] => $_ } grep { @$_ } map { [split /\t/] } split /\n/, slurp('out.csv');
		my $column = first { $table{''}[$_] eq $case->[2] } keys @{ $table{''} };
		cmp_ok(abs($table{ $_->[0] }[$column] / $_->[2] - $factors->{ $_->[1] }), '<', 0.006, "$_->[0] is $_->[1]")
			for [Average => parallel => 100], [Maximum => communication => 100], ['Avg/Max' => load_balance => 1];
	}
};

subtest 'the page' => sub {
	plan skip_all => why_no_browser() if why_no_browser();
	report(qw(perf.data -o out.html));
	my $browser = Ptprv::Browser->new;
	$browser->visit('out.html');
	is_deeply($browser->value('[...document.querySelectorAll(".matrix span")].map(cell => cell.style.gridRowStart + cell.style.gridColumnStart)'),
		['23'], 'the matrix has a cell from the first rank to the second');
	is($browser->value('arrows.length'), 1, 'and the timeline its arrow');
	$browser->quit;
};

done_testing;
