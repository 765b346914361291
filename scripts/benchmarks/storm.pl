# convert and summarize a live recording of a storm of system calls and switches
use v5.32;
use warnings;

use Bench;
use Ptprv::Test;

my $input = recorded_storm('storm.data');
race_conversion($input, 1);

my $best = race(
	timehist => [qw(perf sched timehist -f -i), $input],
	'--summary' => [built('bin/pt-report'), '--summary', $input]);
verdict('--summary / perf sched timehist', $best->{'--summary'}{wall} / $best->{timehist}{wall}, 0.5);

my ($events, $pftrace) = (count_events($input), 'out.pftrace');
race(map { ($_ => [built('bin/pt-report'), $input, '-o', $_]) } $pftrace, 'out.html');
must_run(built('bin/pt-report'), $input, '-o', $pftrace);
verdict("bytes of $pftrace for each event", (-s $pftrace) / $events, 30);
