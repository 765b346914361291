# Runs of t/tools/speaker.c: what it did, and whether a recording or a trace says the same.
package Ptprv::Speaker;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';
no warnings 'portable';

use Carp qw(croak);
use List::Util qw(first);
use POSIX qw(uname);

use Ptprv::Graft;
use Ptprv::Live;
use Ptprv::Oracle;
use Ptprv::Test;

# From its output. Where the words were caught, a mark's time is that of its last.
sub parse ($class, $text) {
	my $self = bless { words => [], deeds => [], journal => $text }, $class;
	my %last;
	for my $line (split /\n/, $text) {
		my ($kind, %item);
		($kind, @item{qw(worker pid tid cpu ns name text)}) = split / /, $line, 8;
		$self->{tids}[$item{worker}] = $item{tid};
		if ($kind eq 'word') {
			@item{qw(ip payload)} = delete @item{qw(name text)};
			push @{ $self->{words} }, $last{ $item{tid} } = \%item;
		} else {
			push @{ $self->{deeds} }, { %item, %{ delete $last{ $item{tid} } // {} } };
		}
	}
	@{ $self->{words} } = sort { $a->{ns} <=> $b->{ns} } @{ $self->{words} };
	return $self;
}

# Takes pt-record's arguments, up to the command.
sub recorded ($class, @args) {
	my $result = record(@args, '--', built('t/speaker'));
	croak "pt-record failed: $result->{err}" if $result->{status};
	return $class->parse($result->{out});
}

sub why_no_trap () {
	return 'PTWRITE is an instruction of x86-64' if (uname)[4] ne 'x86_64';
	return why_not_live();
}

sub cpu_runs_ptwrite () {
	my $result = run(built('t/speaker'));
	croak "the speaker failed: $result->{err}" if $result->{status} || $result->{out} !~ /^did/m;
	return $result->{out} !~ /^word/m;
}

# A run by PTWRITE, saved with its PT. The page faults of the machine's other work would only bloat it.
sub trapped ($class, $path, @options) {
	my $self = $class->recorded({ env => { PTPRV_TRAP_MARKS => 1 } },
		'--without=pt,memory', qw(-a -o trapped.data), @options);
	$self->{graft} = Ptprv::Graft->load('trapped.data', $self->{words});
	$self->save($path);
	return $self;
}

sub save ($self, $path, %gaps) { return $self->{graft}->save($path, $self->{words}, %gaps) }

# The PTWRITEs among events, each with its payload as a number.
sub payloads (@events) {
	return map { +{ %$_, payload => hex(($_->{text} =~ /payload: (\w+)/)[0]) } }
		grep { $_->{name} eq 'ptwrite' } @events;
}

# The marks and raw PTWRITEs of a recording, in the form of {deeds}.
sub heard ($self, @args) {
	my %worker = map { $self->{tids}[$_] => $_ } keys @{ $self->{tids} };
	return map { +{ %$_, worker => $worker{ $_->{tid} } // -1 } }
		map { $_->{name} eq 'ptwrite' ? { %$_, text => (payloads($_))[0]{payload} } : $_ }
		grep { $_->{name} =~ /^(?:mark:|ptwrite)/ } our_events(@args);
}

# Some fields of each, a worker at a time.
sub by_worker ($deeds, @fields) {
	return [map { "@$_{'worker', @fields}" } sort { $a->{worker} <=> $b->{worker} } @$deeds];
}

sub apply ($lane, $deed) {
	my ($phase, $text) = $deed->{text} =~ /^(\[phase\] ?|)(.*)/;
	my $stack = $lane->{ $phase ? 'phase' : 'Region' } //= [];
	my ($amount) = $text =~ /(\d+)\z/;
	push @$stack, $text if $deed->{name} eq 'mark:begin';
	pop @$stack if $deed->{name} eq 'mark:end';
	$lane->{level} = [$amount] if $deed->{name} eq 'mark:set';
	$lane->{level} = [($lane->{level}[0] // 0) + $amount] if $deed->{name} eq 'mark:add';
	return;
}

# [ns, row, view, value]: what is to be seen after each mark. A fiber's regions show on its thread.
sub truth ($self) {
	my (%lanes, %running, %rows, %stock, @truth);
	for my $deed (sort { $a->{ns} <=> $b->{ns} } @{ $self->{deeds} }) {
		my ($tid, $name, $text) = @$deed{qw(tid name text)};
		$running{$tid} = $text =~ /^fiber/ ? $text : undef if $name eq 'mark:fiber';
		my $own = $running{$tid} // $tid;
		apply($text =~ /^stock/ ? $stock{ $deed->{pid} } //= {} : ($lanes{$own} //= {}), $deed);
		push @truth, [@$deed{qw(ns pid)}, stock => $stock{ $deed->{pid} }{level}[0] // 0];
		$rows{$tid}{$_} = 1 for $tid, $own;
		for my $row (sort keys %{ $rows{$tid} }) {
			for my $view (qw(Region phase level)) {
				my $lane = $lanes{ $row eq $tid && $view ne 'level' ? $own : $row };
				push @truth, [$deed->{ns}, $row, $view, ($lane->{$view} // [])->[-1] // 0];
			}
		}
	}
	return @truth;
}

sub type_of ($trace, $title) {
	return (first { $trace->{types}{$_}{title} eq $title } keys %{ $trace->{types} }) // 0;
}

# Sorts the truth by what a trace shows: right, unknown or wrong.
sub judge ($self, $trace) {
	my %verdicts = (right => [], unknown => [], wrong => []);
	my (%changes, %shown);
	my $shown_at = sub ($ns, $name, $view) {
		my $changes = $changes{$name}{$view} //= do {
			my $row = $name =~ /^fiber/ ? first { $_->{name} =~ /\Q$name\E\b/ } $trace->rows
				: $trace->thread($name);
			[$row ? $trace->changes($row, type_of($trace, $view)) : [0, 'Unknown']];
		};
		$shown{$name}{$view} = shift(@$changes)->[1] while @$changes && $changes->[0][0] <= $ns;
		return ($shown{$name}{$view} // 0) =~ s/^None\z/0/r;
	};
	for my $fact (@{ $self->{truth} //= [$self->truth] }) {
		my ($ns, $name, $view, $value) = @$fact;
		my $seen = $shown_at->($ns, $name, $view) || $shown_at->($ns, $name, "$view is unknown");
		my $verdict = $seen eq $value ? 'right' : $seen eq 'Unknown' ? 'unknown' : 'wrong';
		push @{ $verdicts{$verdict} }, "at $ns, $view of $name is $value and shown as $seen";
	}
	return \%verdicts;
}

1;
