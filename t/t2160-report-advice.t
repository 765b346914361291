# Where a first attempt gives little or nothing, pt-report says why and what to type.
use v5.32;
use warnings;

use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my $data = Ptprv::Script->new->process(app => 10);
$data->switches([100, 0, 10], 'in')->switches([200, 0, 10], 'preempted', 20, 21)->save('switches.data');
same_list [map { "$_->{ns} $_->{name}: $_->{text}" } events('switches.data')],
	['100 switch: in', '200 switch: out preempted next: 20/21'], 'switch records alone are printed';
fails_with report(qw(switches.data --event x)), 1, qr/It has: none/, 'though --event has none';
same_list [map { $_->{name} } events($data->run(300, 0, 10)->save('both.data'))], ['sched:sched_switch'],
	'but not beside other events';
fails_with report(qw(both.data --views), 'syscalls,thread-id'), 0, qr/\A(?!.*thread-id).*view syscalls is empty/s,
	'an empty view that was asked for';
unlike report('both.data')->{err}, qr/empty/, 'and one that was not';

$data = Ptprv::Script->new(formats => { 'my:own' => ['x int', '"%d", @x'] });
$data->process(app => 10)->trace([100, 0, 10], 'my:own', x => 1)->save('perf.data');
fails_with report(), 0, qr/no view draws.*\n.*--event 'my:own'/, 'events that no view draws';
unlike convert(qw(--event my:own))->{err}, qr/no view/, 'until that is done';

$data = Ptprv::Script->new->process(app => 10);
$data->attr('cpu-clock:pppH', type => 1, config => 0);
$data->sample([$_, 0, 10], 'cpu-clock:pppH', ip => $_) for 100, 200;
$data->save('perf.data');
my $trace = convert(qw(--event cpu-clock.ip --event [c]*.period));
same_list [$trace->changes($trace->thread(10), 75001000)], ['100 100', '200 200'], 'a name without modifiers';
ok -e 'out.cfg/event2-c-period.cfg', 'file names are tidy';

fails_with report('--text', @$_), 2, qr/$_->[0] says what to draw/, "--text with $_->[0]"
	for [qw(--event x)], [qw(--views syscalls)], ['--all-threads'];
same_list [map { $_->{ns} } events(@$_)], [100, 200], "@$_" for [qw(-i switches.data)], ['--input=switches.data'];
fails_with report(qw(perf.data new.prv)), 2, qr/give -o new.prv/, 'an output without -o';
fails_with report(qw(out.prv -o new.prv)), 1, qr/a Paraver trace, not a recording/, 'a trace as the input';
run(qw(gzip -k perf.data));
fails_with report(qw(perf.data.gz -o new.prv)), 1, qr/packed by gzip.*Unpack it/s, 'a packed recording';
fails_with report(spew('packed', "$_\0" x 99), qw(-o new.prv)), 1, qr/packed by .*xz or bzip2/, 'by another tool' for "\xfd7zXZ", 'BZh9';

fails_with report(qw(--summary json)), 2, qr/give --summary=json/, 'a format after a space';
fails_with report(qw(--region step@0)), 2, qr/count from 1.*step\@1/s, 'instance 0';

unlink 'perf.data';
for my $case ([qw(perf perf.0 perf.1)], [qw(run run.n10 run.n11)], [qw(my-job my-job_1 my-job_2)],
	[qw(a.b a.b a.b.1)], [qw(merged left right)]) {
	my ($stem, @names) = @$case;
	my @inputs = map {
		Ptprv::Script->new(host => $_)->process(app => 10)->run(100, 0, 10)->run(200, 0, 0)->save("$_.data")
	} @names;
	fails_with report('--offset=*=0s', @inputs), 0, qr/wrote \Q$stem\E\.prv/, "@names are merged as $stem";
}
fails_with report(), 2, qr/perf\.0\.data and 1 more.*pt-report perf\.\*\.data/s, "ranks' files are suggested";

done_testing;
