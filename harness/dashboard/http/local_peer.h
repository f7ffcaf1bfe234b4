#pragma once

namespace ablate::dashboard {

/// For a connection from this machine: whether its other end belongs to a user
/// who is neither this one nor root, or has closed and so belongs to nobody.
/// False where the kernel tells of no socket at all.
bool is_from_another_user(int socket);

}  // namespace ablate::dashboard
