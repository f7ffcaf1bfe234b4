#include "harness/dashboard/http/local_peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <optional>

#include "harness/system/descriptor.h"

namespace ablate::dashboard {
namespace {

struct Endpoint {
  sa_family_t family = AF_UNSPEC;
  in_port_t port = 0;
  in6_addr address{};  // Or one of IPv4, in its first bytes.
};

Endpoint endpoint_of(int socket, int (*name)(int, sockaddr*, socklen_t*)) {
  sockaddr_in6 six{};
  socklen_t size = sizeof six;
  if (name(socket, reinterpret_cast<sockaddr*>(&six), &size) != 0) return {};
  if (six.sin6_family == AF_INET6)
    return {AF_INET6, six.sin6_port, six.sin6_addr};
  sockaddr_in four{};
  std::memcpy(&four, &six, sizeof four);
  Endpoint endpoint{AF_INET, four.sin_port};
  std::memcpy(&endpoint.address, &four.sin_addr, sizeof four.sin_addr);
  return endpoint;
}

/// The user of the open TCP socket with these ends; see sock_diag(7).
std::optional<uid_t> user_of(const Endpoint& own, const Endpoint& other) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header = {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST};
  request.body.sdiag_family = own.family;
  request.body.sdiag_protocol = IPPROTO_TCP;
  auto& id = request.body.id;
  id.idiag_sport = own.port;
  id.idiag_dport = other.port;
  std::memcpy(id.idiag_src, &own.address, sizeof own.address);
  std::memcpy(id.idiag_dst, &other.address, sizeof other.address);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  const Descriptor kernel(
      ::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (::send(kernel.number(), &request, sizeof request, 0) < 0 ||
      ::recv(kernel.number(), &reply, sizeof reply, 0) < 0 ||
      reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
      reply.body.idiag_inode == 0 || reply.body.id.idiag_dport != other.port) {
    return std::nullopt;
  }
  return reply.body.idiag_uid;
}

}  // namespace

bool is_from_another_user(int socket) {
  const auto server = endpoint_of(socket, ::getsockname);
  const auto client = endpoint_of(socket, ::getpeername);
  if (client.family == AF_UNSPEC) return true;
  if (const auto user = user_of(client, server))
    return *user != 0 && *user != ::geteuid();
  // The second holds once the connection has been reset.
  return user_of(server, client).has_value() ||
         endpoint_of(socket, ::getpeername).family == AF_UNSPEC;
}

}  // namespace ablate::dashboard
