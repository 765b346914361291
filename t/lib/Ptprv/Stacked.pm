# A dictated schedule with call stacks, in a program that has whatever functions they name.
# A path is a list of names, the outermost first.
package Ptprv::Stacked;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';
no warnings 'portable';

use parent 'Ptprv::Script';

my ($SOFTWARE, $CPU_CLOCK, $SWITCHES) = (1, 0, 3);
my $IN_USER = ~511;
my $FUNCTION_SIZE = 256;
my %FILES = (app => ['/generated/app', 0x400000], libc => ['/generated/libc.so.6', 0x7f0000000000]);
my $START = '__libc_start_main';

sub process ($self, $comm, $pid, @tids) {
	$self->SUPER::process($comm, $pid, @tids);
	$self->mmap([0, 0, $pid], $_->[0], start => $_->[1], size => 1 << 24) for @FILES{qw(app libc)};
	return $self;
}

sub address ($self, $name) {
	my $file = $name =~ /\A(?:__libc|pthread|mem)/ ? 'libc' : 'app';
	my $place = $self->{places}{$name} //= push @{ $self->{names}{$file} }, $name;
	return $FILES{$file}[1] + $FUNCTION_SIZE * $place + 16;
}

# A path that begins with '...' lacks its outermost frames.
sub chain ($self, @path) {
	my @addresses = map { $self->address($_) } reverse $path[0] eq '...' ? @path[1 .. $#path] : ($START, @path);
	return (ip => $addresses[0], chain => [$IN_USER, @addresses]);
}

sub sampled ($self, $ns, $cpu, $period, @path) {
	$self->attr('cpu-clock', type => $SOFTWARE, config => $CPU_CLOCK, period => $period, sample => ['CALLCHAIN']);
	return $self->sample($self->at($ns, $cpu), 'cpu-clock', period => $period, $self->chain(@path));
}

# As the kernel has it, the stack comes just after the tracepoint.
sub leaves ($self, $ns, $cpu, $next, $state, @path) {
	my ($at, $name) = ($self->at($ns + 1, $cpu), 'context-switches/call-graph=fp/');
	$self->attr($name, type => $SOFTWARE, config => $SWITCHES, period => 1, sample => ['CALLCHAIN']);
	return $self->run($ns, $cpu, $next, $state)->sample($at, $name, $self->chain(@path));
}

sub wakes_from ($self, $ns, $cpu, $tid, @path) {
	my ($at, $plain) = ($self->at($ns + 1, $cpu), $self->tracepoint('sched:sched_waking'));
	$self->attr('twin', $plain->%{qw(type config)}, sample => [qw(CALLCHAIN RAW)]);
	return $self->wake($ns, $cpu, $tid)->sample($at, 'twin', $self->chain(@path),
		raw => $plain->{format}->raw(common_pid => $at->[3], pid => $tid, comm => $self->thread($tid)->{comm}));
}

sub save ($self, @args) {
	for my $file (sort keys %{ delete $self->{places} && $self->{names} || {} }) {
		my ($names, $place, @symbols) = ('', 0);
		for my $name (@{ $self->{names}{$file} }) {
			push @symbols, pack 'Q<2 V2', $FUNCTION_SIZE * ++$place, $FUNCTION_SIZE, length $names, 0;
			$names .= "$name\0";
		}
		$self->side(symbols => $FILES{$file}[0], pack 'x24 Q<4 Q< a* Q</a', 1, 0, 0, 1 << 24, $place, join('', @symbols), $names);
	}
	return $self->SUPER::save(@args);
}

1;
