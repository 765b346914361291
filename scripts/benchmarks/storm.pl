# convert and summarize a live recording of a storm of system calls and switches
use v5.32;
use warnings;

use Bench;
use Ptprv::Test;

my $input = recorded_storm('storm.data');
race_conversion($input, 0.7);

# The two recordings are of different runs, so their times are compared for each event.
my %storms = (plain => $input, compressed => recorded_storm('storm-z.data', 1, '-z'));
my $best = race(map { ($_ => [built('bin/pt-report'), $storms{$_}, qw(-o out.prv)]) } qw(plain compressed));
my %each = map { $_ => $best->{$_}{wall} / count_events($storms{$_}) } keys %storms;
verdict('compressed / plain', $each{compressed} / $each{plain}, 1.3);
verdict_on_memory($best->{compressed});

$best = race(
	timehist => [qw(perf sched timehist -f -i), $input],
	'--summary' => [built('bin/pt-report'), '--summary', $input]);
verdict('--summary / perf sched timehist', $best->{'--summary'}{wall} / $best->{timehist}{wall}, 0.5);

my ($events, $pftrace) = (count_events($input), 'out.pftrace');
race(map { ($_ => [built('bin/pt-report'), $input, '-o', $_]) } $pftrace, 'out.html');
must_run(built('bin/pt-report'), $input, '-o', $pftrace);
verdict("bytes of $pftrace for each event", (-s $pftrace) / $events, 30);
