from django.urls import path

from evalsite.campaigns.reviewing.views import case, overview, timeline

urlpatterns = [
    path("<int:pk>/review/", overview.review, name="review"),
    path("<int:pk>/review/samples/", overview.draw_sample, name="draw-sample"),
    path("<int:pk>/review/sign-off/", overview.sign_off, name="sign-off"),
    path("<int:pk>/timeline/", timeline.timeline, name="timeline"),
    path("<int:pk>/timeline/chain/", timeline.check_chain, name="check-chain"),
    path("<int:pk>/cases/<int:index>/flag/", case.flag, name="flag"),
    path("<int:pk>/cases/<int:index>/clear-flag/", case.clear_flag, name="clear-flag"),
    path("<int:pk>/cases/<int:index>/comment/", case.comment, name="comment"),
    path("<int:pk>/cases/<int:index>/reviewed/", case.mark_reviewed, name="mark-reviewed"),
    path("<int:pk>/cases/<int:index>/recheck/", case.recheck, name="recheck"),
    path("<int:pk>/cases/<int:index>/recheck/status/", case.recheck_status, name="recheck-status"),
]
