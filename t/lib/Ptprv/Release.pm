# The released commit that today's build is held against. scripts/check-compat builds it, and names
# its folder in PTPRV_RELEASE.
package Ptprv::Release;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Exporter qw(import);
use JSON::PP qw(decode_json);
use List::Util qw(uniq);
use Test::More;

use Ptprv::Test;

our @EXPORT = qw(released old_report old_record has_all opens_whole);

my $RELEASE = $ENV{PTPRV_RELEASE} // croak 'PTPRV_RELEASE is not set; run make check-compat';

# Without -a, the first release gave values for these that it had not observed. They are now null.
my $ONLY_WITH_A = qr/\.(?:queued_ns|cause_who|preempted_by|woken_by|wakeups|(?:max_)?wake_delay_ns) is a /;

sub released ($path) { return "$RELEASE/$path" }

sub old_tool ($name, @args) {
	my $result = run(ref $args[0] ? shift @args : (), released("build/bin/$name"), @args);
	croak "the release's $name @args failed: $result->{err}" if $result->{status};
	return $result;
}

sub old_report (@args) { return old_tool('pt-report', @args) }
sub old_record (@args) { return old_tool('pt-record', @args) }

# One test: the release has some strings, and today's list has every one of them.
sub has_all ($today, $release, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my %present = map { $_ => 1 } @$today;
	my @gone = grep { !$present{$_} } uniq @$release;
	return ok(@$release && !@gone, "$name (" . uniq(@$release) . ')')
		|| diag join "\n  ", @gone . ' are gone:', grep { defined } @gone[0 .. 9];
}

sub kind_of ($value) {
	return 'table' if ref $value;
	return JSON::PP->new->allow_nonref->encode($value) =~ /\A"/ ? 'string' : 'number';
}

# Each key of a summary, and what kind of value it has where it has one.
sub keys_of ($json) {
	my $summary = decode_json($json);
	my @pairs = map { [$_, $summary->{$_}] } keys %$summary;
	for my $table (grep { ref $summary->{$_} eq 'ARRAY' } keys %$summary) {
		for my $row (@{ $summary->{$table} }) {
			push @pairs, map { ["$table.$_", $row->{$_}] } keys %$row;
		}
	}
	return [(map { ($_->[0], defined $_->[1] ? "$_->[0] is a " . kind_of($_->[1]) : ()) } @pairs),
		"version $summary->{version}"];
}

sub types_of ($trace) {
	return [(map { "type $_ $trace->{types}{$_}{title}" } keys %{ $trace->{types} }),
		map { "state $_ $trace->{states}{$_}" } keys %{ $trace->{states} }];
}

# All that is drawn, with labels in place of the values that have one.
# The sampled functions in %in_kernel read "kernel", as in a release that did not name them.
sub drawn_in ($trace, %in_kernel) {
	my @drawn = map { "arrow $_->{from}{name} $_->{to}{name} @$_{qw(tag sent received)}" } @{ $trace->{arrows} };
	for my $row ($trace->rows) {
		push @drawn, map { "$row->{name}: state @$_" } $trace->states($row);
		for my $type (keys %{ $row->{events} }) {
			my @changes = $trace->changes($row, $type);
			push @changes, map { [$_->[0], 'kernel'] } grep { $in_kernel{ $_->[1] } } @changes;
			push @drawn, map { "$row->{name}: $type @$_" } @changes;
		}
	}
	return \@drawn;
}

# Those of the release's keys that today's summary of the same inputs must have.
sub comparable ($keys, $summary) {
	my $has_wakeups = grep { $_->{source} eq 'wake-ups' && $_->{nodes} } @{ $summary->{sources} };
	# Constructs that the first release merged have other slow instances. Other inputs check those tables.
	my $has_constructs = grep { defined $_->{source} } @{ $summary->{regions} };
	return [grep { ($has_wakeups || !/$ONLY_WITH_A/) && !($has_constructs && /\Aslowest\w*\./) } @$keys];
}

sub warnings_in ($text) { return scalar(() = $text =~ /warning:/g) }

# Some tests: today's pt-report finds in these inputs all that the release's finds.
# Gives the release's --text and the tables that have rows in its summary.
sub opens_whole (@inputs) {
	my $old = old_report(@inputs, qw(--summary=json -o old.prv));
	my $text = old_report(@inputs, '--text')->{out};
	my ($old_trace, $trace) = (Ptprv::Trace->load('old.prv'), convert(@inputs));
	cmp_ok(warnings_in($trace->{err}), '<=', warnings_in($old->{err}), 'with no new warning') or diag $trace->{err};
	my @lines = split /\n/, report(@inputs, '--text')->{out};
	# A release may lack the name that follows the kernel's text of a system call.
	push @lines, map { /\A(.* raw_syscalls:\w+: .*) \[\w+\]\z/ } @lines;
	# It may also lack the names of the kernel's functions.
	my $in_kernel = qr/(\S+)(?= \(\[kernel\.kallsyms\]\)\z)/;
	my %in_kernel = map { /$in_kernel/ ? ($1 => 1) : () } @lines;
	push @lines, map { s/$in_kernel/[unknown]/r } @lines;
	has_all(\@lines, [split /\n/, $text], 'every event');
	has_all(types_of($trace), types_of($old_trace), 'every Paraver type and state');
	has_all(drawn_in($trace, %in_kernel), drawn_in($old_trace), 'all that was drawn');
	my $keys = keys_of($old->{out});
	my $today = report(@inputs, '--summary=json')->{out};
	has_all(keys_of($today), comparable($keys, decode_json($today)), 'every JSON key');
	return ($text, uniq map { /\A(\w+)\./ } @$keys);
}

1;
