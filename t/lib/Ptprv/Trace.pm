# A Paraver trace, loaded by the rules of Paraver's loader and cutter, and stricter than either.
# Times are on the input's own clock, which the origin gives.
package Ptprv::Trace;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use IO::Uncompress::Gunzip qw(gunzip);
use List::Util qw(sum0);

my $ROWS_LIMIT = 65_535;
my $INT32_MAX = 2**31 - 1;
my $EXACT_IN_DOUBLE = 1 << 53;
my $FAULTS_SHOWN = 10;

sub text_of ($path) {
	open my $file, '<:raw', $path or croak "cannot read $path: $!";
	my $text = do { local $/ = undef; <$file> };
	close $file;
	return $text if $path !~ /\.gz\z/;
	gunzip(\$text, \my $plain, MultiStream => 1, Strict => 1) or croak "$path is not gzip";
	return $plain;
}

sub load ($class, $path) {
	my $self = bless { faults => [], rows => [], arrows => [], types => {} }, $class;
	my $stem = $path =~ s/\.prv(\.gz)?\z//r;
	my $text = text_of($path);
	$self->fault('the last line is cut') if $text !~ /\n\z/;
	my ($header, $origin, @records) = split /\n/, $text;
	($self->{origin}) = $origin =~ /^# origin_ns (\d+)\z/ or $self->fault('no origin');
	$self->{origin} //= 0;
	$self->read_header($header);
	$self->read_names(text_of("$stem.row"));
	$self->read_labels(text_of("$stem.pcf"));
	$self->read_records(\@records);
	$self->check_views("$stem.cfg");
	return $self;
}

sub fault ($self, $what) {
	push @{ $self->{faults} }, $what if @{ $self->{faults} } < $FAULTS_SHOWN;
	return;
}

sub faults ($self) { return @{ $self->{faults} } }

sub read_header ($self, $header) {
	my ($duration, $nodes, $cpus, $applications, $rest) =
		$header =~ /^#Paraver \([^)]*\):(\d+)_ns:([1-9]\d*)\(([\d,]+)\):(\d+)(\S+)\z/
		or croak "bad header: $header";
	my @cpus = split /,/, $cpus;
	my @lists = $rest =~ /\G:(\d+\([\d:,]+\))/gc;
	$self->{duration} = 0 + $duration;
	$self->{cpu_nodes} = [undef, map { ($_ + 1) x $cpus[$_] } keys @cpus];
	$self->fault('wrong count of nodes or CPUs') if @cpus != $nodes || grep { !$_ } @cpus;
	$self->fault('wrong count of applications')
		if @lists != $applications || pos $rest != length $rest;
	$self->read_application($_ + 1, $lists[$_], $nodes) for keys @lists;
	$self->fault('too many rows') if @{ $self->{rows} } > $ROWS_LIMIT;
	$self->{sizes}->@{qw(NODE CPU APPL THREAD)} =
		($nodes, sum0(@cpus), $applications, scalar @{ $self->{rows} });
	return;
}

sub read_application ($self, $application, $list, $nodes) {
	my ($count, @tasks) = split /[(,)]/, $list;
	$self->fault('wrong count of tasks') if @tasks != $count;
	$self->{sizes}{TASK} += @tasks;
	for my $task (1 .. @tasks) {
		my ($threads, $node) = split /:/, $tasks[$task - 1];
		$self->fault("bad task $task") if !$threads || !$node || $node > $nodes;
		for my $thread (1 .. $threads) {
			my $cpu = $application == 1 ? @{ $self->{rows} } + 1 : 0;
			my $row = { application => $application, task => $task, node => $node };
			$self->fault("CPU $cpu is on another node than its row")
				if $cpu && ($self->{cpu_nodes}[$cpu] // 0) != $node;
			push @{ $self->{rows} }, $row;
			$self->{by_place}{"$cpu:$application:$task:$thread"} = $row;
		}
	}
	return;
}

sub check_text ($self, $text, $file) {
	$self->fault("$file has a control character") if $text =~ /[\x00-\x09\x0b-\x1f\x7f]/;
	$self->fault("$file is not UTF-8") if !utf8::decode($text);
	return;
}

sub read_names ($self, $text) {
	$self->check_text($text, '.row');
	my @lines = split /\n/, $text;
	while (defined(my $line = shift @lines)) {
		next if $line eq '';
		my ($level, $size) = $line =~ /^LEVEL (\w+) SIZE (\d+)\z/;
		if (!$level) {
			$self->fault("stray line in .row: $line");
			last;
		}
		my @names = splice @lines, 0, $size;
		$self->fault("wrong names for level $level")
			if $self->{sizes}{$level} != grep { length } @names;
		$self->{names}{$level} = \@names;
	}
	$self->{names}{$_} or $self->fault("no names for level $_") for qw(CPU THREAD);
	for my $i (keys @{ $self->{rows} }) {
		my $row = $self->{rows}[$i];
		$row->{short_name} = $self->{names}{THREAD}[$i] // '';
		$row->{name} = $self->{names}{CPU}[$i] // $row->{short_name};
		$self->fault("$row->{name} has two names") if index($row->{name}, $row->{short_name}) != 0;
	}
	return;
}

sub read_labels ($self, $text) {
	$self->check_text($text, '.pcf');
	for my $block (split /\n\n+/, $text) {
		my ($section, @lines) = split /\n/, $block;
		$self->{states} = { map { split / /, $_, 2 } @lines } if $section eq 'STATES';
		next if $section ne 'EVENT_TYPE';
		my ($number, $title) = shift(@lines) =~ /^0 (\d+) (\S.*)\z/
			or return $self->fault('bad type in .pcf');
		$self->fault("type $number is bad or declared twice")
			if $number > $INT32_MAX || $self->{types}{$number};
		my $type = $self->{types}{$number} = { title => $title };
		($type->{decimals}) = $block =~ /^PRECISION (\d+)$/m;
		for my $line (grep { !/^(?:VALUES|PRECISION \d+)\z/ } @lines) {
			my ($value, $label) = $line =~ /^(\d+) (.+)\z/;
			$self->fault("bad label of type $number: $line")
				if !defined $value || $value > $INT32_MAX || $type->{labels}{$value};
			$type->{labels}{ $value // 0 } = $label;
		}
	}
	return;
}

sub read_records ($self, $lines) {
	my @readers = (undef, \&read_state, \&read_events, \&read_arrow);
	my $latest = 0;
	for my $line (grep { !/^#/ } @$lines) {
		my ($kind, $place, $rest) = $line =~ /^([123]):(\d+:\d+:\d+:\d+):(\d+(?::\d+)+)\z/;
		my $row = $self->{by_place}{ $place // '' };
		my ($time, @fields) = split /:/, $rest // '';
		my $fault = !$row ? 'malformed, or on no row'
			: $time < $latest ? 'out of order'
			: $time > $self->{duration} ? 'past the end'
			: $readers[$kind]->($self, $row, $latest = $time, \@fields);
		$self->fault("$fault: $line") if $fault;
	}
	for my $row (grep { ($_->{covered} // -1) != $self->{duration} } @{ $self->{rows} }) {
		$self->fault("states do not cover $row->{name}");
	}
	return;
}

sub read_state ($self, $row, $begin, $fields) {
	my ($end, $state) = map { 0 + $_ } @$fields;
	return 'malformed' if @$fields != 2;
	return 'not back to back' if $begin != ($row->{covered} // 0);
	return 'empty' if $end <= $begin;
	return 'unnamed' if !$self->{states}{$state};
	return 'split' if $row->{states} && $row->{states}[-1][2] == $state;
	$row->{covered} = $end;
	push @{ $row->{states} }, [$begin + $self->{origin}, $end + $self->{origin}, $state];
	return;
}

sub read_events ($self, $row, $time, $fields) {
	return 'malformed' if @$fields % 2;
	while (my ($number, $value) = splice @$fields, 0, 2) {
		my $type = $self->{types}{$number} or return 'undeclared type';
		# Only --event and a program's counter may be negative, and are written as unsigned bits.
		$value = unpack 'q', pack 'Q', $value if $number =~ /^7500[13]\d{3}\z/;
		return 'too large a value' if abs $value > $EXACT_IN_DOUBLE;
		return 'unlabelled value' if $type->{labels} && !defined $type->{labels}{$value};
		$type->{used} = 1;
		push @{ $row->{events}{$number} }, [$time + $self->{origin}, $value];
	}
	return;
}

sub read_arrow ($self, $row, $time, $fields) {
	return 'malformed' if @$fields != 9;
	my ($sent, @place) = map { 0 + $_ } @$fields[0 .. 4];
	my ($arrival, $received, undef, $tag) = @$fields[5 .. 8];
	my $to = $self->{by_place}{ join ':', @place } or return 'to no row';
	return 'inconsistent' if $sent != $time || $arrival != $received;
	return 'arriving out of time' if $arrival < $time || $arrival > $self->{duration};
	push @{ $self->{arrows} }, { from => $row, to => $to, tag => $tag,
		sent => $time + $self->{origin}, received => $arrival + $self->{origin} };
	return;
}

# Paraver refuses a view whose type has no events.
sub check_views ($self, $folder) {
	my %shown;
	$self->fault('no overview') if !-e "$folder/overview.cfg";
	for my $path (glob "\Q$folder\E/*.cfg") {
		my $text = text_of($path);
		$self->fault("$path is not a view") if $text !~ /^#ParaverCFG\n/;
		for my $type ($text =~ /^window_filter_module evt_type 1 (\d+)$/mg) {
			$shown{$type} = 1;
			$self->fault("$path has no data") if !($self->{types}{$type} // {})->{used};
		}
	}
	$self->fault("type $_ has no view") for grep { !$shown{$_} } keys %{ $self->{types} };
	return;
}

# Rows are hashes with a name, a node and an application.
sub rows ($self, $application = undef) {
	return grep { !$application || $_->{application} == $application } @{ $self->{rows} };
}

# The rows that a view selects, given its text.
sub rows_in ($self, $view) {
	my ($choices) = $view =~ /^window_object appl \{ \d+, \{ (.*) \} \}$/m or return $self->rows(1);
	my @shown = (undef, map { $_ eq 'All' } split /, /, $choices);
	return grep { $shown[$_->{application}] } $self->rows;
}

sub row ($self, $name) {
	return (grep { $_->{name} eq $name } $self->rows)[0];
}

sub cpu ($self, $number, $node = 1) {
	return (grep { $_->{node} == $node && $_->{name} =~ /\bCPU $number\b/ } $self->rows(1))[0];
}

# A tid that was used again has several rows; this gives the first.
sub thread ($self, $tid) {
	return (grep { $_->{name} =~ / $tid(?: \(.*\))?\z/ } $self->rows(2))[0];
}

sub end ($self) { return $self->{origin} + $self->{duration} }

# [begin, end, state]
sub states ($self, $row) { return @{ $row->{states} } }

# [time, the label or else the value]
sub changes ($self, $row, $type) {
	my $labels = ($self->{types}{$type} // {})->{labels} // {};
	return map { [$_->[0], $labels->{ $_->[1] } // $_->[1]] } @{ $row->{events}{$type} // [] };
}

# [begin, end, the label or else the value], for each stretch with a value other than 0.
sub bursts ($self, $row, $type) {
	my @changes = $self->changes($row, $type);
	my @ends = ((map { $_->[0] } @changes), $self->end);
	return map { [$changes[$_][0], $ends[$_ + 1], $changes[$_][1]] }
		grep { $row->{events}{$type}[$_][1] } keys @changes;
}

# Hashes: from, to, sent, received.
sub arrows ($self, $tag) {
	return grep { $_->{tag} == $tag } @{ $self->{arrows} };
}

1;
