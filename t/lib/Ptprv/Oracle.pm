# What stock perf and pt-report find in a recording with PT, in one form.
package Ptprv::Oracle;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Exporter qw(import);

use Ptprv::Test;

our @EXPORT = qw(perf_events our_events);

sub squeezed ($text) { return join(' ', split ' ', $text) =~ s/\( /(/r =~ s/^cbr: //r }

# Events as Ptprv::Test gives them, with single spaces in their texts. Overflows are named "lost".
sub perf_events ($path) {
	my $common = 'comm,pid,tid,cpu,time,event';
	my $result = run(qw(perf script --itrace=qpwe --ns -i), $path, '-F', "trace:$common,trace",
		'-F', "synth:$common,synth", '-F', "hw:$common");
	croak "perf cannot read $path: $result->{err}" if $result->{status};
	# Where a trace has no CBR, perf makes one up.
	return grep { $_->{name} ne 'psb' && $_->{text} !~ /^0 freq/ }
		map { perf_event($_) } split /\n/, $result->{out};
}

sub perf_event ($line) {
	if ($line =~ /trace error .* time (\d+)\.(\d{9}) cpu (\d+) .* code \d+: (.*)/) {
		return { ns => 0 + "$1$2", cpu => $3, name => 'lost', text => $4 };
	}
	my $event = Ptprv::Test::event_of($line =~ s/(\.\d{9}):/$1/r);
	# perf adds a payload's bytes as text, if they all print.
	$event->{text} =~ s/(payload: \w+) .*/$1/;
	return { %$event, text => squeezed($event->{text}) };
}

# The same from pt-report, with a payload's ip, symbol and object apart from its text.
sub our_events (@args) {
	my @events = events(@args);
	for my $event (@events) {
		$event->{text} = squeezed($event->{text});
		$event->@{qw(ip symbol object)} = ($1, $2, $3)
			if $event->{name} !~ /:|^lost\z/ && $event->{text} =~ s/ (\w+) (\S+) \(([^()]*)\)\z//;
	}
	return @events;
}

1;
