# Whose threads get rows: --program, else the recorded pid, else the command that perf ran.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my @EVERYONE = (5, 10, 11, 20, 21, 22, 30, 40);

# A shell starts app, which starts child, which starts grandchild. An older app runs too.
sub recording (@command_line) {
	my $data = Ptprv::Script->new(cmdline => [qw(perf record -a), @command_line]);
	$data->process(sh => 5)->process(app => 10, 11)->process(daemon => 30);
	$data->process('a-very-long-nam' => 40)->run(100, 0, 5)->spawn(110, 0, app => 20);
	$data->run(200, 0, 20)->spawn(210, 0, child => 21);
	$data->run(300, 0, 21)->spawn(310, 0, grandchild => 22);
	$data->run(400 + $_, 0, $_) for 10, 11, 22, 30, 40;
	return $data->run(500, 0, 0);
}

sub rows_are ($data, $args, $tids, $name) {
	my $trace = convert($data->save('perf.data'), @$args);
	is_deeply([map { $_->{name} =~ /(\d+)\z/ } $trace->rows(2)], $tids, $name);
	return $trace;
}

rows_are(recording(), [], \@EVERYONE, 'with no program known, everyone has a row');
rows_are(recording(qw(-o app -- ./bin/app -p 30)), [], [20, 21, 22],
	"perf's command and its descendants, not its namesake");
rows_are(recording(qw(-e cycles -m 8 child)), [], [21, 22], 'the command may come without --');
rows_are(recording('-p', '10,30'), [], [10, 11, 30], 'the processes that perf attached to');

my $data = recording(qw(-- app))->side(program => 21, -1);
rows_are($data, [], [21, 22], 'the recorded pid comes before the command');
rows_are($data, [qw(--program daemon)], [30], 'and --program before both');
rows_are($data, [qw(--program app)], [10, 11, 20, 21, 22], 'a name fits all that bear it');
rows_are($data, [qw(--program 10 --program 22)], [10, 11, 22], 'pids, and more than one');
rows_are($data, [qw(--program /opt/a-very-long-name)], [40], 'a path, cut as the kernel cuts it');

my $trace = rows_are($data, [qw(--program daemon --all-threads)],
	[30, grep { $_ != 30 } @EVERYONE], '--all-threads adds the rest after the program');
my %label = map { $_->[0] => $_->[2] } $trace->bursts($trace->cpu(0), 6_400_101);
like($label{430}, qr/daemon/, 'the program is named on its CPU');

fails_with(report('--program', $_), 1, qr/--program $_: .*no process/, "--program $_ is not there")
	for 'nobody', 999;

done_testing;
